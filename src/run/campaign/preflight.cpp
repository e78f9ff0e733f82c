#include "run/campaign/preflight.hpp"

#include <iostream>

#include "run/launch/launch.hpp"

namespace cnnbench {

const Run& Preflight::check(const Cell& cell, const Watch& watch) {
  const std::string device = name_of(cell.device.device);
  const std::string name = fmt::format("{}-{}-{}", cell.toolchain.position + 1,
                                       file_name_part(cell.toolchain.name), device);
  if (runs_.contains(name)) return runs_.at(name);
  Cell small{.model = "lenet",
             .recipe = {.batch_size = 2},
             .watchdog = cell.watchdog,
             .device = {cell.device.device, complete({}, machine_), 1},
             .toolchain = cell.toolchain};
  small.toolchain.compile = false;
  Run run = run_cell(small, machine_, Task::kPreflight, folder_ / name, 1, watch);
  if (run.status != Status::kOk && run.status != Status::kIncomplete) {
    run.status = Status::kUnavailable;
    std::cerr << fmt::format("The toolchain {} is unavailable on the {}: {}\n",
                             quote(cell.toolchain.name), device, run.reason);
  }
  return runs_[name] = run;
}

}  // namespace cnnbench
