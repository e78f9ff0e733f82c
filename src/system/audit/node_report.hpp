#pragma once

#include "system/audit/report.hpp"

// What a node is asked about a Slurm job, and what it answers.
namespace cnnbench::audit {

/// What a job holds on one node. Only `job` and `node` are known if Slurm cannot be asked.
struct Share {
  std::string job;  ///< the plain number, which an array's task and a component have too
  std::string node;
  std::optional<int> uid{};
  int cores = 0;  ///< 0 if unknown
  int cpus_per_core = 1;
  std::vector<int> gpus{};  ///< by Slurm's numbers
  int gpus_of_node = 0;
  bool brief = false;  ///< leave out the timeline and most threads

  CNNBENCH_RECORD(job, node, uid, cores, cpus_per_core, gpus, gpus_of_node, brief)
};

enum class GpuState { kUnknown, kUnused, kIdle, kStarved, kBusy };
inline Names names_of(GpuState) {
  return {"state of a GPU", {"unknown", "unused", "idle", "starved", "busy"}};
}

struct GpuReport {
  int index = 0;  ///< Slurm's
  std::string id{};
  GpuState state = GpuState::kUnknown;
  Nullable<double> utilisation{};

  CNNBENCH_RECORD(index, id, state, utilisation)
};

struct NodeReport {
  std::string job{};
  std::string problem{};       ///< if there is one, nothing else is known
  bool has_processes = false;  ///< at the end
  AuditSummary summary{};
  double cores_unexplained = 0;
  std::vector<std::string> notes{};
  std::vector<GpuReport> gpus{};
  Facts details{};  ///< all of `report_to_json`
  std::string text{};

  CNNBENCH_RECORD(job, problem, has_processes, summary, cores_unexplained, notes, gpus, details,
                  text)
};

/// Judges the job on this node, in the light of its GPUs.
NodeReport make_node_report(const Share& share, Report report, std::vector<GpuReport> gpus);

}  // namespace cnnbench::audit
