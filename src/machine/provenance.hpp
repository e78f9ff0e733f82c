#pragma once

#include <sys/types.h>

#include "base/json.hpp"

namespace cnnbench {

/// The CPU, kernel and system settings that bear on speed. What cannot be read is left out.
Json describe_host();

/// The maths, OpenMP and allocator libraries that a process has mapped, and its environment as far
/// as an allow-list goes: the rest may hold secrets.
Json describe_process(pid_t pid);

}  // namespace cnnbench
