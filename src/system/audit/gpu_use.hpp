#pragma once

#include <set>

#include "base/files.hpp"

namespace cnnbench::audit {

/// The `N` of each /dev/nvidiaN that a process holds open.
std::set<unsigned> open_gpus(const fs::path& root, pid_t pid);

}  // namespace cnnbench::audit
