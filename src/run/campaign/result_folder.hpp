#pragma once

#include "base/files.hpp"
#include "run/campaign/claim.hpp"

namespace cnnbench {

/// Claims a folder for results. It must be new or empty; or, if `resume`, one that a run has left.
Claim claim_result_folder(const fs::path& path, bool resume);

/// Named after the system and the Slurm job, or else the time: `results/terra-20260131-142501`.
fs::path default_result_folder(const std::string& system);

}  // namespace cnnbench
