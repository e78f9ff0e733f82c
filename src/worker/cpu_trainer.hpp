#pragma once

#include <memory>

#include "engine/collectives/communicator.hpp"
#include "schema/job.hpp"
#include "worker/workloads/workload.hpp"

namespace cnnbench {

/// Null for a job of one rank.
std::unique_ptr<Communicator> join_job(const Job& job);

std::unique_ptr<Trainer> make_cpu_trainer(const Job& job);

/// The FMA peak of the job's cores, and for `Task::kCeilings` their memory bandwidth.
Json measure_cpus(const Job& job);

}  // namespace cnnbench
