#pragma once

#include <map>
#include <optional>
#include <string>

// What Slurm has granted to a process, as its environment says. A CPU of Slurm's is a hardware
// thread at most sites, and a core at others.

namespace cnnbench {

using Environment = std::map<std::string, std::string>;

/// How many of the CPUs that the job counts make one core. Nothing if Slurm cannot be asked.
std::optional<int> slurm_cpus_per_core(const Environment& environment);

/// An entry of a list by node, such as `28(x2),16`. The first, if there is none at `index`.
std::optional<int> count_on_node(const std::string& list, int index);

}  // namespace cnnbench
