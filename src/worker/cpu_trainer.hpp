#pragma once

#include <memory>

#include "protocol/job.hpp"
#include "worker/trainer.hpp"

namespace cnnbench {

std::unique_ptr<Trainer> make_cpu_trainer(const Job& job);

/// The FMA peak of the job's cores, and for `Task::kCeilings` their memory bandwidth.
Json measure_cpus(const Job& job);

}  // namespace cnnbench
