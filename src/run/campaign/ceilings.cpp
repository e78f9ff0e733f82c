#include "run/campaign/ceilings.hpp"

#include "run/launch/launch.hpp"
#include "run/launch/ranks.hpp"

namespace cnnbench {

Ceilings measure_ceilings(const DeviceChoice& device, Precision precision, const Machine& machine,
                          Task task) {
  if (device.device == Device::kCpu) precision = Precision::kFp32;
  const TemporaryFolder folder;
  const Cell cell{.model = "trivial", .recipe = {.precision = precision}, .device = device};
  const Run run = run_cell(single_rank(cell), machine, task, folder.path());
  if (run.status != Status::kOk) throw Error("cannot measure this machine: {}", run.reason);
  return {*run.measured->flops_per_second, run.measured->bytes_per_second.value_or(0), precision};
}

std::optional<double> Peaks::flops_per_second(const Cell& cell,
                                              std::vector<std::string>& warnings) {
  const DeviceChoice& device = cell.device;
  const Precision precision = cell.recipe.precision;
  const bool cpu = device.device == Device::kCpu;
  if ((cpu && precision != Precision::kFp32) || device.nodes > 1 || device.hybrid ||
      cell.recipe.mode == Mode::kInput || cell.probe() != nullptr ||
      cell.toolchain.engine == Engine::kCommand)
    return {};
  const int first_gpu = device.gpu_ids.empty() ? 0 : device.gpu_ids[0];
  const auto [entry, is_new] =
      known_.try_emplace({device.device, cpu ? device.count() : first_gpu, precision});
  Peak& peak = entry->second;
  try {
    if (is_new) {
      const DeviceChoice measured = cpu ? DeviceChoice{.threads = {device.count()}} : device;
      peak.flops_per_second =
          measure_ceilings(measured, precision, machine_, Task::kPeak).flops_per_second;
    }
  } catch (const Error& error) {
    peak.failure = error.what();
  }
  if (!peak.failure.empty()) {
    warnings.push_back("no percent_of_peak: " + peak.failure);
    return {};
  }
  return peak.flops_per_second * (cpu ? 1 : device.count());
}

}  // namespace cnnbench
