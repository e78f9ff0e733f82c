#pragma once

#include <map>
#include <set>

#include "schema/accounts.hpp"
#include "schema/facts.hpp"
#include "system/audit/cpu_state.hpp"

namespace cnnbench::audit {

/// Times are within the audit.
struct ThreadUse {
  pid_t process = 0;
  pid_t id = 0;
  std::string name{};
  double cpu_seconds = 0;
  double wait_seconds = 0;  ///< runnable, but not running
  std::vector<int> mask{};
  double migrations = 0;
};

/// Each CPU's share of time spent on the job, between two samples.
struct Moment {
  double end_seconds = 0;
  std::map<int, float> load{};
};

/// All that an audit measured.
struct Report : AuditSummary {
  std::vector<int> granted{};  ///< the CPUs that the job's cores are among
  std::set<int> allowed{};
  int slurm_cpus_per_core = 1;
  int busy_processes = 0;
  double disk_share = 0;  ///< of samples with a thread in uninterruptible sleep
  std::optional<double> quota{};
  double throttled_periods = 0;
  double thermal_events = 0;
  std::optional<ClockFault> clock_fault{};
  std::map<int, double> memory_by_node{};
  std::vector<Moment> timeline{};
  std::vector<ThreadUse> threads{};   ///< busiest first
  Facts software{};                   ///< the busiest process's libraries and variables
  std::set<std::string> launchers{};  ///< such as `mpirun`, as that process's environment shows
  std::set<std::string> mapped{};     ///< the names of its files; none if they cannot be read
  std::vector<int> starting_mask{};   ///< of its first ancestor in the job, below any launcher
  std::string command{};              ///< if the audit started the job
  std::vector<std::string> notes{};   ///< of what could not be read
  double cores_unexplained = 0;       ///< idle, where the job's software cannot be read
};

Json report_to_json(const Report& report);

/// A timeline for each CPU, the busiest threads and the findings.
std::string details_text(const Report& report);
/// `more` follows the count of cores.
std::string verdict_line(const Report& report, const std::string& more = "",
                         const char* no_finding = "nothing is wrong");
/// Both of them.
std::string report_text(const Report& report);

}  // namespace cnnbench::audit
