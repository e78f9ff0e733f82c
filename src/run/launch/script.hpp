#pragma once

#include <string>

#include "schema/cell.hpp"
#include "system/placement.hpp"
#include "worker/protocol/job.hpp"

// The bash scripts of a cell. Each takes the file of events as its argument, and exits with 127 if
// its set-up fails.
namespace cnnbench {

/// Sets up the toolchain and becomes the worker. It expects `job.json` beside it.
std::string worker_script(const Cell& cell, const Job& job, Vendor vendor);

/// Starts `cnnbench rank` for every rank. Where that takes MPI or several nodes, it uses `srun` in
/// a job and `mpirun` outside.
std::string ranks_script(const Cell& cell, const Machine& machine);

}  // namespace cnnbench
