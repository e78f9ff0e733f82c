#include "run/campaign/energy.hpp"

#include "base/fold.hpp"

namespace cnnbench {
namespace {

/// The mean of the repeats, if one kind of meter saw them all.
std::optional<NodePower> mean_power(const std::vector<Run>& runs) {
  std::optional<NodePower> power = runs[0].power;
  for (const Run& run : runs) {
    if (!power || !run.power || run.power->source != power->source) return {};
  }
  power->watts = mean(each(runs, [](const Run& run) { return run.power->watts; }));
  return power;
}

}  // namespace

void add_energy(const Cell& cell, std::int64_t per_sample, Result& result) {
  const std::optional<NodePower> power = mean_power(result.runs);
  const bool on_gpus = cell.device.device == Device::kGpu;
  if (power && power->whole_node) {
    result.node_watts = power->watts;
    result.energy_source = power->source;
    result.energy_leaves_out = "the network and the cooling";
  } else {
    // The devices that do the work must be among those that are metered.
    if ((on_gpus && !result.gpu_watts) || (!power && (!on_gpus || cell.device.hybrid))) return;
    result.node_watts = (power ? power->watts : 0) + result.gpu_watts.value_or(0);
    result.energy_source =
        !power ? "GPU counters" : power->source + (on_gpus ? " and GPU counters" : "");
    result.energy_leaves_out = fmt::format(
        "{}{}{}the fans, the power supply, the network and the cooling",
        power ? "" : "the processors, ", power && power->with_memory ? "" : "the memory, ",
        on_gpus ? "any other GPUs, " : "any GPUs, ");
  }
  // A command's power is a mean over its start-up too.
  if (cell.toolchain.engine == Engine::kCommand || result.is_probe()) return;
  result.joules_per_sample = *result.node_watts * static_cast<double>(per_sample) / *result.rate;
  if (result.hours_to_train)
    result.kwh_to_train = *result.node_watts * *result.hours_to_train / 1000;
}

}  // namespace cnnbench
