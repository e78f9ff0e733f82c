#pragma once

#include <list>

#include "system/audit/node_report.hpp"

// The audit of a whole Slurm job, put together from its nodes.
namespace cnnbench::audit {

/// One node of a job, or of one of its array's tasks or components.
struct JobPart {
  Share share;
  std::string label;                      ///< as squeue shows it, such as `123_4`
  std::optional<double> elapsed_seconds;  ///< of the job when it was listed, and the sample
  double cores_per_gpu = 1;               ///< of the node
  NodeReport report{.problem = "the audit was stopped before its turn"};

  bool answered() const { return report.problem.empty(); }
};

struct JobReport {
  std::string job;
  std::string user;
  std::string name;
  std::string date;  ///< when its first node was asked
  std::list<JobPart> parts{};
  bool ended = false;  ///< during the audit
  std::vector<std::string> notes{};
};

/// What was idle during the audit, and the hours that makes if the whole run was like it.
struct Waste {
  std::optional<double> cores;
  std::optional<double> gpus;
  std::optional<double> core_hours;
  std::optional<double> gpu_hours;
  std::optional<double>
      weight;  ///< in core-hours, where a GPU counts as its share of the node's cores
};
Waste waste_of(const JobPart& part);

/// A finding on some nodes, with the evidence of the one that lost most.
struct JobFinding : Finding {
  std::vector<std::string> hosts{};  ///< that one first
};

/// The sums over the nodes that answered.
struct JobTotals {
  explicit JobTotals(const JobReport& job);

  /// `complete`, `partial`, `no_answer` or `ended`.
  std::string status;
  std::string verdict;
  std::vector<std::string> hosts;
  Report sum;
  std::vector<JobFinding> findings;
  std::vector<GpuState> gpus;
  Waste waste;
  const JobPart* worst = nullptr;  ///< null if none answered
};

/// The most wasteful first, and last those that were not measured.
void rank_by_waste(std::vector<JobReport>& jobs);

}  // namespace cnnbench::audit
