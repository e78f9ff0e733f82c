#pragma once

#include "schema/events.hpp"
#include "schema/job.hpp"
#include "worker/workloads/workload.hpp"

namespace cnnbench {

/// Runs and reports the warm-up and the timed steps.
void run_benchmark(const Job& job, Trainer& trainer, EventWriter& events);

}  // namespace cnnbench
