#pragma once

#include <memory>

#include "worker/protocol/event_file.hpp"
#include "worker/protocol/job.hpp"
#include "worker/workloads/workload.hpp"

namespace cnnbench {

std::unique_ptr<Workload> prepare_input(const Job& job);
std::unique_ptr<Workload> prepare_cpu_training(const Job& job);
std::unique_ptr<Workload> prepare_split_training(const Job& job);
std::unique_ptr<Workload> prepare_cpu_probe(const Job& job);
/// All worker programs but the GPU's link definitions of these two that refuse.
std::unique_ptr<Workload> prepare_gpu_probe(const Job& job, const fs::path& folder);
std::unique_ptr<Workload> prepare_gpu_training(const Job& job, const fs::path& folder,
                                               EventWriter& events);

/// `folder` is the job's own.
inline std::unique_ptr<Workload> prepare_workload(const Job& job, const fs::path& folder,
                                                  EventWriter& events) {
  if (!job.probe.empty())
    return job.device == Device::kGpu ? prepare_gpu_probe(job, folder) : prepare_cpu_probe(job);
  if (job.recipe.mode == Mode::kInput) return prepare_input(job);
  if (job.device == Device::kGpu) return prepare_gpu_training(job, folder, events);
  return job.numa_parts.empty() ? prepare_cpu_training(job) : prepare_split_training(job);
}

}  // namespace cnnbench
