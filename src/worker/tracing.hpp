#pragma once

#include "worker/protocol/event_file.hpp"
#include "worker/protocol/job.hpp"
#include "worker/workloads/training.hpp"

namespace cnnbench {

/// The event `verified`, for the step that the session has just taken.
void report_gradients(Session& session, double loss, EventWriter& events);

/// Takes one step, and reports it so.
void verify_step(const Job& job, Training& training, EventWriter& events);

/// Takes the job's steps, and leaves a `Trace` of each in `folder`. It reports the first.
void trace_steps(const Job& job, Training& training, const fs::path& folder, EventWriter& events);

}  // namespace cnnbench
