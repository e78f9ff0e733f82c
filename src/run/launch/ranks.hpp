#pragma once

#include "run/launch/launch.hpp"

// A cell of several ranks. The launcher starts `cnnbench rank` for each, which places and
// supervises that rank's worker on its own node, and leaves its run in the cell's folder.
namespace cnnbench {

/// A framework drives the GPUs of one node by itself, and a command starts its own ranks.
bool needs_launcher(const Cell& cell);

/// The same cell on one of its ranks.
Cell single_rank(Cell cell);

Run run_ranks(const Cell& cell, const Machine& machine, Task task, const RunFiles& files,
              int repeat, Watch watch);

/// The body of `cnnbench rank`. Returns whether the rank is `ok`.
bool supervise_rank(const fs::path& cell_folder);

}  // namespace cnnbench
