#include "run/launch/numa_split.hpp"

#include "base/fold.hpp"

namespace cnnbench {
namespace {

/// Empty if nothing stands in the way.
std::string obstacle_to_split(const Cell& cell, const Job& job,
                              const std::vector<std::vector<int>>& nodes) {
  if (cell.numa_split == NumaSplit::kOff) return "numa_split is off";
  if (job.recipe.ranks > 1)
    return "the cell has several ranks; `ranks_per_node: numa` keeps each to one NUMA node";
  if (!job.pinned) return "the toolchain places its own threads";
  if (job.pools.size() > 1) return fmt::format("the cell has {} pools", job.pools.size());
  if (cell.target.is_set())
    return "the accuracy of a target would depend on the number of NUMA nodes";
  const auto cores = each(nodes, [](const auto& cpus) { return cpus.size(); });
  if (std::ranges::min(cores) != std::ranges::max(cores)) {
    return fmt::format("the NUMA nodes have from {} to {} of the cell's cores",
                       std::ranges::min(cores), std::ranges::max(cores));
  }
  if (job.recipe.batch_size % std::ssize(nodes) != 0) {
    return fmt::format("a batch of {} does not divide among {} NUMA nodes", job.recipe.batch_size,
                       nodes.size());
  }
  return "";
}

}  // namespace

std::optional<NumaAccount> split_over_numa_nodes(const Cell& cell, const Topology& topology,
                                                 Job& job) {
  const bool trains =
      job.task == Task::kBenchmark || job.task == Task::kProfile || job.task == Task::kTrace;
  if (!trains || cell.toolchain.engine != Engine::kNative || job.device != Device::kCpu ||
      job.recipe.mode == Mode::kInput || !job.probe.empty())
    return std::nullopt;
  const std::vector<std::vector<int>> nodes = group_by_numa_node(job.cpus(), topology);
  const int count = static_cast<int>(nodes.size());
  if (count == 1) return NumaAccount{};
  const std::string obstacle = obstacle_to_split(cell, job, nodes);
  if (obstacle.empty()) {
    job.numa_parts = nodes;
    return NumaAccount{count, count};
  }
  if (cell.numa_split == NumaSplit::kRequired)
    throw UnavailableError("numa_split is required, but {}", obstacle);
  return NumaAccount{count, 1, obstacle};
}

int count_numa_parts(Cell cell, const Machine& machine) {
  cell.recipe.batch_size = 0;
  try {
    return prepare(cell, machine).numa.value_or(NumaAccount{}).numa_parts;
  } catch (const UnavailableError&) {
    return 1;  // the cell's own run will say why
  }
}

std::optional<std::string> reason_to_unsplit(const Cell& cell, const Run& refused) {
  if (cell.numa_split != NumaSplit::kAuto || !refused.provenance.engine.empty())
    return std::nullopt;
  if (refused.status == Status::kUnavailable &&
      refused.reason.find("does not know the setting \"numa_parts\"") != std::string::npos)
    return "this worker is too old to split a batch";
  // The bits of a deterministic cell must not depend on how much memory happens to be free.
  if (refused.status == Status::kOutOfMemory && !cell.recipe.deterministic)
    return "there is not enough memory for a copy of the weights on each NUMA node";
  return std::nullopt;
}

std::string describe_numa(const NumaAccount& numa) {
  return fmt::format("the batch was {}split over the {} NUMA nodes{}",
                     numa.numa_reason ? "not " : "", numa.numa_nodes,
                     numa.numa_reason ? ": " + *numa.numa_reason : "");
}

}  // namespace cnnbench
