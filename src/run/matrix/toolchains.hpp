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

/// `listed` is null if the matrix names none.
std::vector<ToolchainChoice> read_toolchains(const Yaml* listed);

}  // namespace cnnbench
