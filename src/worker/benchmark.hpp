#pragma once

#include "worker/protocol/event_file.hpp"
#include "worker/protocol/job.hpp"
#include "worker/workloads/workload.hpp"

namespace cnnbench {

/// Runs and reports the warm-up and the timed steps. Gives nothing if they ended early, in a loss
/// that is not finite.
std::optional<Totals> run_benchmark(const Job& job, Workload& workload, EventWriter& events);

}  // namespace cnnbench
