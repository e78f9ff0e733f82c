#pragma once

#include "config/cell.hpp"
#include "launch/supervisor.hpp"
#include "protocol/run.hpp"

namespace cnnbench {

/// A job ready for its worker.
struct Launch {
  Job job;
  std::string script;
  std::vector<std::string> warnings;
};

/// Throws `UnavailableError` if the machine cannot serve the cell.
Launch prepare(const Cell& cell, const Machine& machine, Task task = Task::kBenchmark);

/// Runs a cell once in a fresh process, and keeps its files in `folder`. `repeat` counts from 1.
/// Whatever goes wrong becomes the run's status.
Run run_cell(const Cell& cell, const Machine& machine, Task task, const fs::path& folder,
             int repeat = 1, Watch watch = {});

}  // namespace cnnbench
