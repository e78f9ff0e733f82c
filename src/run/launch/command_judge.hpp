#pragma once

#include "run/launch/supervisor.hpp"
#include "schema/cell.hpp"
#include "schema/run.hpp"
#include "worker/protocol/job.hpp"

namespace cnnbench {

/// Takes the rate from a command's output, and holds what else it prints against the cell.
Run judge_command(const Cell& cell, Task task, const Observation& seen, const fs::path& log);

}  // namespace cnnbench
