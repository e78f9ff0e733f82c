#include "worker/tasks.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "backend/reference/reference.hpp"
#include "graph/graph_json.hpp"
#include "machine/limits.hpp"
#include "worker/benchmark.hpp"
#include "worker/cpu_trainer.hpp"
#include "worker/gpu_trainer.hpp"
#include "worker/input_trainer.hpp"

namespace cnnbench {
namespace {

void report_ready(const Job& job, EventWriter& events, const Json& engine) {
  events.write("ready", {{"graph_hash", graph_hash(job.graph)},
                         {"settings", settings_to_json(job)},
                         {"engine", engine}});
}

void report_step(const Job& job, EventWriter& events, double loss, auto& gradients) {
  std::vector<double> norms;
  const std::vector<Parameter> parameters = parameters_of(job.graph);
  for (int id = 0; id < std::ssize(parameters); ++id) {
    if (!parameters[id].trainable()) continue;
    double squares = 0;
    for (const double value : gradients.read_gradient(id)) squares += value * value;
    norms.push_back(std::sqrt(squares));
  }
  events.write("verified", {{"loss", loss}, {"gradient_norms", norms}});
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
    return report_step(job, events, session->step(), *session);
  }
  const auto trainer = job.recipe.mode == Mode::kInput ? make_input_trainer(job)
                       : on_gpu                        ? make_gpu_trainer(job, folder)
                                                       : make_cpu_trainer(job);
  report_ready(job, events, trainer->describe());
  if (job.task == Task::kVerify || job.task == Task::kProbe)
    return report_step(job, events, trainer->step().loss, *trainer);
  run_benchmark(job, *trainer, events);
}

}  // namespace cnnbench
