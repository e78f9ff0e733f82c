#pragma once

#include <optional>

#include "base/files.hpp"

// What the kernel and Slurm allow this process. `root` stands for `/`, so that tests can fake it.
namespace cnnbench {

/// The tightest CPU quota of this process's cgroups, v1 or v2, in cores.
std::optional<double> cpu_quota(const fs::path& root = "/");

/// The most memory that this process can take now without swapping or being killed.
double available_memory(const fs::path& root = "/");

}  // namespace cnnbench
