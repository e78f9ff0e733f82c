#pragma once

#include "run/launch/launch.hpp"

// A cell of several processes. `cnnbench rank` is started for each, which places and supervises
// that rank's worker on its own node, and leaves its run in the cell's folder.

namespace cnnbench {

/// TensorFlow, JAX and a hybrid cell drive a node's GPUs from one process, and a command starts
/// its own ranks.
bool has_several_processes(const Cell& cell);

/// The same cell on one of its ranks.
Cell single_rank(Cell cell);

Run run_ranks(const Cell& cell, const Machine& machine, Task task, const RunFiles& files,
              int repeat, Watch watch);

/// The body of `cnnbench rank`. Returns whether the rank is `ok`.
bool supervise_rank(const fs::path& cell_folder);

}  // namespace cnnbench
