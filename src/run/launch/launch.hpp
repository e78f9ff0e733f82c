#pragma once

#include "run/launch/supervisor.hpp"
#include "schema/cell.hpp"
#include "schema/run.hpp"
#include "system/placement.hpp"
#include "worker/protocol/job.hpp"

namespace cnnbench {

/// A job ready for its worker.
struct Launch {
  Job job;
  std::string script;
  std::vector<std::string> warnings;
  std::optional<NumaAccount> numa;
  Vendor vendor;
};

/// For one rank, on the part of the machine that is its own. Throws `UnavailableError` if that
/// cannot serve the cell.
Launch prepare(const Cell& cell, const Machine& machine, Task task = Task::kBenchmark,
               int rank = 0);

/// Where one worker's files are. `repeat` counts from 1.
struct RunFiles {
  RunFiles(const fs::path& where, int repeat);
  void clear() const;

  fs::path folder;
  fs::path events;
  fs::path log;
};

/// Runs one worker. Whatever goes wrong becomes the run's status.
Run run_worker(const Cell& cell, const Machine& machine, Task task, const RunFiles& files,
               Watch watch, int rank = 0);

/// Runs a cell once in fresh processes, one for each rank, and keeps its files in `folder`.
Run run_cell(const Cell& cell, const Machine& machine, Task task, const fs::path& folder,
             int repeat = 1, Watch watch = {});

}  // namespace cnnbench
