#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace cnnbench {

struct ProcessExit {
  int code = 0;
  int signal = 0;  ///< non-zero if a signal ended the process
  double wall_seconds = 0;
  double peak_memory_bytes = 0;
};

/// A child in a process group of its own. The group ends with this object, and the child also
/// ends if this process is killed.
class ChildProcess {
 public:
  /// `command[0]` is a path. Standard output and error are appended to `log`.
  ChildProcess(const std::vector<std::string>& command, const fs::path& log);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Waits up to `seconds` for the child to end.
  std::optional<ProcessExit> wait(double seconds);
  ProcessExit kill();

  /// CPU time that the child and its reaped descendants have used so far.
  double cpu_seconds() const;

 private:
  pid_t pid_ = -1;
  double started_;
};

/// From here on SIGINT, SIGTERM and SIGHUP are recorded instead of ending the process.
void catch_stop_signals();

/// The signal that asked this process to stop, or 0.
int stop_signal();

/// Such as `SIGSEGV (Segmentation fault)`.
std::string describe_signal(int signal);

std::optional<std::string> environment_variable(const char* name);
std::string host_name();

/// The prefix of the running program, which lies in its `bin`: an install or the build folder.
fs::path install_prefix();

}  // namespace cnnbench
