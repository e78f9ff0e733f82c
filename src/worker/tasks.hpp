#pragma once

#include "worker/protocol/event_file.hpp"
#include "worker/protocol/job.hpp"

namespace cnnbench {

/// Does what the job asks, and reports it as events. `folder` holds the job's file.
void run_job(const Job& job, const fs::path& folder, EventWriter& events);

/// The first GPU's peak in the job's precision, and for `Task::kCeilings` its memory bandwidth.
/// All worker programs but the GPU's link a definition that refuses.
Event measure_gpu(const Job& job);

}  // namespace cnnbench
