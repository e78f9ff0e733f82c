#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/fold.hpp"

// What /sys and /proc say of the CPUs. `root` stands for `/`, so that tests can fake it.
namespace cnnbench::audit {

struct CpuMap {
  explicit CpuMap(const fs::path& root);

  int core_of(int cpu) const { return value_or(first_sibling, cpu, cpu); }
  int count_cores(const auto& cpus) const {
    std::set<int> cores;
    for (const int cpu : cpus) cores.insert(core_of(cpu));
    return static_cast<int>(cores.size());
  }

  std::vector<int> online;
  std::map<int, int> first_sibling;
  std::map<int, int> numa_of;
};

/// Seconds since boot.
struct CpuTime {
  double busy = 0;
  double stolen = 0;
};
std::map<int, CpuTime> read_cpu_times(const fs::path& root);

struct Throttling {
  std::optional<double> quota;  ///< in cores
  double throttled_periods = 0;
};
Throttling read_throttling(const fs::path& root, pid_t pid);

/// The CPUs of a process's cpuset, or all. Under Slurm that of its job, since a step may take less.
std::vector<int> read_cpuset(const fs::path& root, pid_t pid, const CpuMap& cpus);

double count_thermal_events(const fs::path& root, const std::vector<int>& cpus);

/// Bytes by NUMA node.
std::map<int, double> read_memory_by_node(const fs::path& root, pid_t pid);

struct ClockFault {
  std::string evidence;
  std::string fix;
  double share_lost = 0;
};
/// A governor or a cap that holds one of these CPUs back.
std::optional<ClockFault> find_clock_fault(const fs::path& root, const std::vector<int>& cpus);

}  // namespace cnnbench::audit
