#pragma once

#include <span>

#include "engine/backends/gpu/storage.hpp"

// Copies between the graph's order on the host and the device's own. Each waits for the stream.
namespace cnnbench::gpu {

void write_buffer(const Storage& storage, const Stream& stream, int id,
                  std::span<const float> values);
/// `from` is the buffer or a copy of it.
std::vector<double> read_buffer(const Storage& storage, const Stream& stream, int id, Address from);

void write_parameter(const Storage& storage, const Stream& stream, int id,
                     std::span<const float> values);
/// `from` is the parameter, its working copy or its gradient.
std::vector<double> read_parameter(const Storage& storage, const Stream& stream, int id,
                                   Address from, Element element);

}  // namespace cnnbench::gpu
