#pragma once

#include "backend/cpu/cpu_session.hpp"
#include "protocol/events.hpp"
#include "protocol/job.hpp"

namespace cnnbench {

/// Runs and reports the warm-up and the timed steps. `ranks` is null for a single one.
void run_benchmark(const Job& job, cpu::CpuSession& session, Communicator* ranks,
                   EventWriter& events);

}  // namespace cnnbench
