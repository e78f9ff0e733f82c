#pragma once

#include "run/launch/launch.hpp"

// The supervisors of a cell's ranks share its folder. Each has a folder in it for its own files.

namespace cnnbench {

fs::path rank_folder(const fs::path& cell_folder, int rank);

/// Holds this process, and all that it starts, to the cores of `share`.
void keep_to_cores(const Machine& share, int rank);

/// Runs one rank's worker and leaves its run in its folder. It ends early once another rank has
/// noted a failure in the cell's file `abort`, which must exist, and notes its own there.
Run run_rank(const Cell& cell, const Machine& share, Task task, const fs::path& cell_folder,
             int rank, int repeat = 1, Watch watch = {});

bool has_reported(const fs::path& cell_folder, int rank);
Run run_without_report();

/// The one run that the ranks' reports make.
Run gather_ranks(const Cell& cell, const fs::path& cell_folder);

}  // namespace cnnbench
