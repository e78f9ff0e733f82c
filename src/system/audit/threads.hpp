#pragma once

#include "base/process_tree.hpp"
#include "system/audit/report.hpp"

namespace cnnbench::audit {

/// The CPUs that a process or a thread may use, from its folder of /proc.
std::vector<int> read_mask(const fs::path& folder);

/// Follows the threads of some processes from sample to sample.
class ThreadTable {
 public:
  explicit ThreadTable(fs::path proc) : proc_(std::move(proc)) {}

  struct Change {
    std::map<int, double> seconds_by_cpu;  ///< given to where each thread ran last
    std::map<pid_t, double> seconds_by_process;
    double wait_seconds = 0;
    bool on_disk = false;
  };

  /// What the threads did before the first sample is left out.
  Change sample(const std::vector<pid_t>& processes);

  std::size_t size() const { return living_.size(); }

  /// Busiest first. Of those that have ended, only the busiest thousand.
  std::vector<ThreadUse> threads() const;

 private:
  struct Counters {
    double run = 0;
    double wait = 0;
    double migrations = 0;
  };
  struct Entry {
    ThreadUse use;
    Counters last;
    bool on_disk = false;
  };

  void read_thread(const fs::path& folder, Entry& entry, Change& change) const;

  fs::path proc_;
  std::map<pid_t, Entry> living_;
  std::vector<ThreadUse> ended_;
  bool first_ = true;
};

}  // namespace cnnbench::audit
