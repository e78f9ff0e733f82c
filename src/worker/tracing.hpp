#pragma once

#include "schema/events.hpp"
#include "schema/job.hpp"
#include "worker/workloads/workload.hpp"

namespace cnnbench {

/// The event `verified`, for the step that the session has just taken.
void report_gradients(Session& session, double loss, EventWriter& events);

/// Takes the job's steps, and leaves a `Trace` of each in `folder`. It reports the first.
void trace_steps(const Job& job, Trainer& trainer, const fs::path& folder, EventWriter& events);

}  // namespace cnnbench
