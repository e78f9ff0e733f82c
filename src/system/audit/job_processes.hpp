#pragma once

#include <set>

#include "base/process_tree.hpp"
#include "system/audit/node_report.hpp"

namespace cnnbench::audit {

/// Set in the step that an audit starts, whose processes are not the job's work.
inline constexpr auto kAuditStepVariable = "CNNBENCH_AUDIT_STEP";

/// Finds a Slurm job's processes on this node, as its steps come and go.
class JobProcesses {
 public:
  explicit JobProcesses(Share share) : share_(std::move(share)) {}

  /// Those that are new since the last call, but for the children of known ones.
  std::vector<pid_t> new_roots();

 private:
  /// Nothing if it is too early to tell.
  std::optional<bool> belongs(const ProcessStat& process) const;

  Share share_;
  std::set<pid_t> members_;
  std::set<pid_t> strangers_;
};

/// The real user of a process.
std::optional<int> user_of_process(pid_t pid);

}  // namespace cnnbench::audit
