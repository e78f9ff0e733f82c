#pragma once

#include <span>
#include <vector>

#include "engine/backends/cpu/storage.hpp"

// Copies between the graph's order of values and the backend's. Call these on a team's leader.
namespace cnnbench::cpu {

void write_buffer(Storage& storage, int buffer, std::span<const float> values);
std::vector<double> read_buffer(const Storage& storage, int buffer);

void write_parameter(Storage& storage, int id, std::span<const float> values);

/// `stored` is the parameter or its gradient.
std::vector<double> read_parameter(const Storage& storage, int id, float* stored);

}  // namespace cnnbench::cpu
