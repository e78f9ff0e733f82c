#pragma once

#include <memory>

#include "schema/job.hpp"
#include "worker/workloads/workload.hpp"

namespace cnnbench {

/// For `mode: input`: a step takes a batch and drops it.
std::unique_ptr<Trainer> make_input_trainer(const Job& job);

}  // namespace cnnbench
