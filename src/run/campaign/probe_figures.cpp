#include "run/campaign/probe_figures.hpp"

#include "base/fold.hpp"
#include "results/probes/link_verdict.hpp"
#include "results/statistics/statistics.hpp"
#include "system/pci.hpp"

namespace cnnbench {
namespace {

void add_pcie(const GpuUse& gpu, Result& result) {
  const PcieLink now{gpu.pcie_generation.value_or(0), gpu.pcie_width.value_or(0)};
  const PcieLink best{gpu.pcie_max_generation.value_or(0), gpu.pcie_max_width.value_or(0)};
  // Copies that are faster went another way, as between Grace and Hopper.
  if (best.gb_per_second() < *result.rate) return;
  result.pcie_gb_per_second = best.gb_per_second();
  if (gpu.samples > 0 && now.is_known() && now.gb_per_second() < best.gb_per_second())
    result.warnings.push_back(fmt::format(
        "slow_link: under load the GPU ran at {}, and could run at {}", now.text(), best.text()));
}

void add_links(const JudgedLinks& links, Result& result) {
  result.latency_us = median(links.matrix.latency_us);
  const std::size_t count = links.matrix.endpoints.size();
  if (links.is_sampled()) {
    result.warnings.push_back(fmt::format(
        "sampled: {} of the {} pairs were measured, so a single slow link may be missed",
        links.matrix.a.size(), count * (count - 1) / 2));
  }
  if (const std::vector<LinkFault>& faults = links.verdict.faults; !faults.empty()) {
    result.warnings.push_back(fmt::format(
        "slow_link: {}{}", faults[0].text,
        faults.size() > 1 ? fmt::format("; links.csv has {} more faults", faults.size() - 1) : ""));
  }
}

}  // namespace

void describe_probe(const Cell& cell, Result& result) {
  result.component = cell.component.name;
  result.batch_size = result.global_batch_size = result.seed = std::nullopt;
  result.learning_rate = result.weight_decay = result.momentum = std::nullopt;
  result.mode = result.optimizer = result.variable_update = result.data = "";
  result.deterministic.reset();
  if (!cell.probe()->computes()) result.precision = result.kernels = "";
}

void add_probe_figures(const Cell& cell, Result& result) {
  const Run& last = result.runs.back();
  result.probe_bytes = last.probe.value().bytes;
  if (!last.probe->all_reduce.empty())
    result.latency_us = 1e6 * median(each(result.runs, [](const Run& run) {
                          return run.probe.value().all_reduce.at(0).seconds;
                        }));
  if (cell.probe()->scope == Probe::Scope::kDirection && !last.gpus.empty())
    add_pcie(last.gpus[0], result);
  if (const auto links = links_of(result)) add_links(*links, result);
}

}  // namespace cnnbench
