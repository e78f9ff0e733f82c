#pragma once

#include "protocol/events.hpp"
#include "protocol/job.hpp"

namespace cnnbench {

/// Does what the job asks on the CPU, and reports it as events.
void run_job(const Job& job, EventWriter& events);

}  // namespace cnnbench
