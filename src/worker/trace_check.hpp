#pragma once

#include "worker/protocol/event_file.hpp"
#include "worker/protocol/job.hpp"

namespace cnnbench {

/// Repeats the steps traced below `folder` on the reference backend, and reports how far each
/// tensor is from it. The job's batch is that of all ranks.
void check_traces(const Job& job, const fs::path& folder, EventWriter& events);

}  // namespace cnnbench
