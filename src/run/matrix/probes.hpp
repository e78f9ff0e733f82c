#pragma once

#include "base/yaml.hpp"
#include "run/matrix/toolchains.hpp"
#include "schema/settings.hpp"
#include "system/placement.hpp"

namespace cnnbench {

/// The names under `probes`, each once.
std::vector<std::string> read_probes(const Yaml* listed);

bool applies_to(const Probe& probe, const Setting& setting);

/// A cell for each component that a probe finds on these devices, under each toolchain that can run
/// it. `rows` have its settings. If it finds none, it gets one cell that says why.
std::vector<Cell> probe_cells(const std::vector<Cell>& rows,
                              const std::vector<DeviceChoice>& devices,
                              const std::vector<ToolchainChoice>& toolchains,
                              const Machine& machine);

}  // namespace cnnbench
