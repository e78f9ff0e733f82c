#pragma once

#include <vector>

#include "base/yaml.hpp"
#include "system/placement.hpp"

namespace cnnbench {

constexpr int kMostThreads = 8192;

/// The devices of a matrix, with thread counts completed for this machine and unique labels.
std::vector<DeviceChoice> read_devices(const Yaml& matrix, const Machine& machine);

}  // namespace cnnbench
