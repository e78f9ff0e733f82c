#pragma once

#include "run/slurm/queue.hpp"

namespace cnnbench::slurm {

/// Slurm lets only a job's owner start a step in it, but root can become the owner.
bool may_start_step(const ListedJob& job);

/// A command that runs `task` once on each of these nodes, beside the job's own steps. Without a
/// number of `gpus` for each node, it gets what the job asked for, which may be only some of them.
/// `variable` is one more for the step, as `NAME=VALUE`.
std::vector<std::string> overlapping_step(const ListedJob& job,
                                          const std::vector<std::string>& nodes,
                                          std::optional<std::size_t> gpus,
                                          const std::string& variable,
                                          const std::vector<std::string>& task);

}  // namespace cnnbench::slurm
