#pragma once

#include <optional>
#include <vector>

#include "base/files.hpp"

// What the kernel and Slurm allow this process. `root` stands for `/`, so that tests can fake it.
namespace cnnbench {

/// The tightest CPU quota of this process's cgroups, v1 or v2, in cores.
std::optional<double> cpu_quota(const fs::path& root = "/", const std::string& process = "self");

/// The folders of a process's group and of all visible groups above it, whose limits also bind.
std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller,
                                     const std::string& process = "self");

/// The number after `key` at the start of a line.
std::optional<double> field_in(const fs::path& path, const std::string& key);

/// How many processes the kernel has killed for want of memory, since it started.
double count_oom_kills();

/// The most memory that this process can take now without swapping or being killed.
double available_memory(const fs::path& root = "/");

}  // namespace cnnbench
