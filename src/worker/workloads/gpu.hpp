#pragma once

#include <memory>

#include "base/files.hpp"
#include "schema/job.hpp"
#include "worker/workloads/workload.hpp"

// Each worker program links one definition of these. All but the GPU worker's refuse.
namespace cnnbench {

/// `folder` is the job's own, where the choice of engines is kept.
std::unique_ptr<Trainer> make_gpu_trainer(const Job& job, const fs::path& folder);

/// The first GPU's peak in the job's precision, and for `Task::kCeilings` its memory bandwidth.
Json measure_gpu(const Job& job);

}  // namespace cnnbench
