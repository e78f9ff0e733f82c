#pragma once

#include "schema/events.hpp"
#include "schema/job.hpp"

namespace cnnbench {

/// Does what the job asks, and reports it as events. `folder` holds the job's file.
void run_job(const Job& job, const fs::path& folder, EventWriter& events);

}  // namespace cnnbench
