#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace cnnbench {

/// A `stat` file of /proc, for a process or a thread.
struct ProcessStat {
  pid_t id = 0;
  std::string name;
  char state = '?';
  pid_t parent = 0;
  double cpu_seconds = 0;
  double reaped_seconds = 0;  ///< of the children that it has waited for
  std::int64_t birth = 0;     ///< in ticks since boot: tells it from a later one with its id
  double resident_bytes = 0;
  int cpu = 0;  ///< where it ran last
};

std::optional<ProcessStat> parse_stat(std::string_view text);
std::optional<ProcessStat> read_stat(pid_t pid);

/// The numeric names in a folder of /proc.
std::vector<pid_t> list_ids(const fs::path& folder);

/// Follows some processes and all below them. One that has joined stays, even as an orphan.
class ProcessTree {
 public:
  explicit ProcessTree(const std::vector<pid_t>& roots, fs::path proc = "/proc");

  /// The members that exist now, parents first.
  std::vector<ProcessStat> read();

 private:
  fs::path proc_;
  std::vector<pid_t> members_;
  std::vector<pid_t> strangers_;  ///< sorted; not read again, which keeps a busy node cheap
};

}  // namespace cnnbench
