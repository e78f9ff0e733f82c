#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace cnnbench {

/// Replaces this process with a command. If that cannot start, it exits as a shell would.
[[noreturn]] void become(const std::vector<std::string>& command);

/// From here on SIGINT, SIGTERM, SIGHUP and SIGUSR1 are recorded instead of ending the process.
void catch_stop_signals();

/// The signal that asked this process to stop, or 0.
int stop_signal();
/// Throws if one has come.
void throw_if_stopped();

/// Such as `SIGSEGV (Segmentation fault)`.
std::string describe_signal(int signal);

std::optional<std::string> environment_variable(const char* name);
std::string host_name();

/// The prefix of the running program, which lies in its `bin`: an install or the build folder.
fs::path install_prefix();

}  // namespace cnnbench
