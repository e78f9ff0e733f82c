#include "worker/tasks.hpp"

#include <nlohmann/json.hpp>

#include "engine/backends/reference/reference.hpp"
#include "engine/graph/graph_json.hpp"
#include "system/limits.hpp"
#include "worker/benchmark.hpp"
#include "worker/cpu_trainer.hpp"
#include "worker/input_trainer.hpp"
#include "worker/trace_check.hpp"
#include "worker/tracing.hpp"
#include "worker/workloads/gpu.hpp"

namespace cnnbench {
namespace {

void report_ready(const Job& job, EventWriter& events, const Json& engine) {
  events.write("ready", {{"graph_hash", graph_hash(job.graph)},
                         {"settings", settings_to_json(job)},
                         {"engine", engine}});
}

}  // namespace

void run_job(const Job& job, const fs::path& folder, EventWriter& events) {
  const bool on_gpu = job.device == Device::kGpu;
  if (job.task == Task::kPeak || job.task == Task::kCeilings) {
    report_ready(job, events, {{"name", "native"}});
    return events.write("measured", on_gpu ? measure_gpu(job) : measure_cpus(job));
  }
  if (job.task == Task::kReference) {
    const auto session = reference::make_session(job.graph, job.recipe, false, available_memory());
    session->initialise();
    report_ready(job, events, {{"name", "reference"}});
    return report_gradients(*session, session->step(), events);
  }
  if (job.task == Task::kCheck) {
    report_ready(job, events, {{"name", "reference"}});
    return check_traces(job, folder.parent_path(), events);
  }
  const auto trainer = job.recipe.mode == Mode::kInput ? make_input_trainer(job)
                       : on_gpu                        ? make_gpu_trainer(job, folder)
                                                       : make_cpu_trainer(job);
  report_ready(job, events, trainer->describe());
  if (job.task == Task::kTrace) return trace_steps(job, *trainer, folder, events);
  if (!job.gives_gradients()) return run_benchmark(job, *trainer, events);
  const double loss = trainer->step().loss;
  trainer->for_each_share([&](const Share& share) {
    if (share.first_image == job.recipe.rank * job.recipe.batch_size)
      report_gradients(share.session, loss, events);
  });
}

}  // namespace cnnbench
