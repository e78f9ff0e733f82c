#pragma once

#include <vector>

#include "base/yaml.hpp"
#include "schema/cell.hpp"

namespace cnnbench {

/// One named toolchain, which may differ by device.
struct ToolchainChoice {
  Toolchain cpu;
  Toolchain gpu;

  const Toolchain& on(Device device) const { return device == Device::kCpu ? cpu : gpu; }
};

/// The `toolchains` of a matrix, to which its `modulepath` applies.
std::vector<ToolchainChoice> read_toolchains(const Yaml& matrix);

/// Whether `modules` accepts it.
bool is_module_name(const std::string& name);

}  // namespace cnnbench
