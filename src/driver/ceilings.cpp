#include "driver/ceilings.hpp"

#include "launch/launch.hpp"

namespace cnnbench {

Ceilings measure_ceilings(const ThreadRequest& threads, const Machine& machine, Task task) {
  const TemporaryFolder folder;
  const Cell cell{.model = "trivial", .device = {Device::kCpu, threads}};
  const Run run = run_cell(cell, machine, task, folder.path());
  if (run.status != Status::kOk) throw Error("cannot measure this machine: {}", run.reason);
  return {run.measured.at("flops_per_second"), run.measured.value("bytes_per_second", 0.0)};
}

std::optional<double> Peaks::flops_per_second(const Cell& cell) {
  if (cell.device.device != Device::kCpu || cell.recipe.precision != Precision::kFp32 ||
      cell.device.nodes > 1 || cell.toolchain.engine == Engine::kCommand)
    return {};
  const auto [entry, is_new] = by_cores_.try_emplace(cell.device.count());
  try {
    if (is_new)
      entry->second = measure_ceilings({entry->first}, machine_, Task::kPeak).flops_per_second;
  } catch (const Error&) {
    return {};  // the cell's rate stands without it
  }
  return entry->second;
}

}  // namespace cnnbench
