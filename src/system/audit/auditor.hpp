#pragma once

#include <functional>

#include "base/units.hpp"
#include "system/audit/gpu_use.hpp"
#include "system/audit/threads.hpp"
#include "system/nvml.hpp"
#include "system/slurm_grant.hpp"

namespace cnnbench::audit {

/// What the controller has said of a job's cores on this node, so that it need not be asked again.
struct Grant {
  int cores = 0;  ///< 0 if only the job's variables tell
  int cpus_per_core = 1;
};

struct Target {
  std::vector<pid_t> roots;
  std::vector<int> granted{};  ///< if empty: its cpuset, as far as Slurm granted it
  pid_t ignored = 0;           ///< a parent that only watches; the children it reaps still count
  fs::path root = "/";
  std::string command{};  ///< if the audit starts the job
  std::optional<Grant> grant{};
  std::function<std::vector<pid_t>()> new_roots{};  ///< asked before each sample
};

/// Samples a tree of processes through /proc. It needs no rights, and changes nothing in them.
class Auditor {
 public:
  explicit Auditor(Target target, double now = monotonic_seconds());

  /// Returns whether any of the processes is still running.
  bool sample(double now = monotonic_seconds());
  /// Often at first, for short jobs, and then about once a second.
  void sample_if_due();
  double seconds_until_due() const;

  /// From the first sample to the last.
  Report report() const;

 private:
  void add_new_roots();
  double count_cpu_seconds(const std::vector<ProcessStat>& processes);
  void inspect(pid_t busiest, const std::vector<pid_t>& processes);
  void note_mapped(pid_t process);
  std::vector<int> starting_mask(pid_t process) const;
  void sample_system(pid_t member);
  void add_moment(const ThreadTable::Change& change, double seconds);
  void find_allowed(Report& report) const;
  void keep_to_slurms_grant(Report& report) const;

  Target target_;
  CpuMap cpus_;
  ProcessTree tree_;
  ThreadTable threads_;
  double start_;
  double last_;
  int samples_ = 0;
  bool gains_roots_ = false;
  Report sums_;  ///< with totals where the report has means
  std::map<pid_t, ProcessStat> previous_;
  double departed_seconds_ = 0;
  double first_cpu_seconds_ = 0;
  std::map<pid_t, double> seconds_by_process_;
  std::map<int, CpuTime> first_times_;
  std::map<int, CpuTime> last_times_;
  std::map<double, double> first_throttled_;  ///< by quota, since a job may move between groups
  double first_thermal_ = 0;
  pid_t inspected_ = 0;
  Environment slurm_job_;  ///< of the busiest process, if it is in a job
  Environment root_task_;  ///< of the root, if there is only one
  std::set<unsigned> gpus_;
  std::optional<Nvml> nvml_;
  std::vector<double> gpu_samples_;
};

}  // namespace cnnbench::audit
