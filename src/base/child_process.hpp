#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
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

  int shell_status() const { return signal != 0 ? 128 + signal : code; }
};

/// A child under a guardian process. The guardian ends the child and all below it, even daemons,
/// when the child exits, when this object goes, and when this process is killed. Use it only in a
/// program with one thread.
class ChildProcess {
 public:
  /// Standard output and error are appended to `log`. A command that cannot start exits with 127.
  ChildProcess(const std::vector<std::string>& command, const fs::path& log);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Waits up to `seconds` for the child to end.
  std::optional<ProcessExit> wait(double seconds);
  ProcessExit kill();

  /// The root of the tree of processes.
  pid_t guardian() const { return guardian_; }
  /// Grows whenever a signal stops or continues the child.
  int pauses() const;

  struct Report;

 private:
  ProcessExit reap();

  std::shared_ptr<Report> report_;
  pid_t guardian_ = -1;
  double started_;
};

/// Whether `work` comes back, when it is tried silently in a copy of this process.
bool survives(const std::function<void()>& work);

struct Captured {
  int status = 0;  ///< as a shell gives it
  std::string output;
};

/// Runs a short command to its end. The output includes standard error.
Captured capture(const std::vector<std::string>& command);

}  // namespace cnnbench
