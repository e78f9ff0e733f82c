#include "worker/tasks.hpp"

#include "engine/backends/cpu/ceilings.hpp"
#include "engine/backends/reference/reference.hpp"
#include "engine/graph/graph_json.hpp"
#include "system/limits.hpp"
#include "worker/benchmark.hpp"
#include "worker/time_to_accuracy.hpp"
#include "worker/trace_check.hpp"
#include "worker/tracing.hpp"
#include "worker/workloads/catalogue.hpp"

namespace cnnbench {
namespace {

void report_ready(const Job& job, EventWriter& events, const Facts& engine) {
  events.write({Event::kReady,
                job.has_graph() ? std::optional(graph_hash(job.graph)) : std::nullopt,
                decoded<Facts>(settings_to_json(job)), engine});
}

/// The FMA peak of the job's cores, and for `Task::kCeilings` their memory bandwidth.
Event measure_cpus(const Job& job) {
  cpu::Team team(job.cpus());
  Event measured{.event = Event::kMeasured, .flops_per_second = cpu::peak_flops_per_second(team)};
  if (job.task == Task::kCeilings)
    measured.bytes_per_second = cpu::memory_bytes_per_second(team, available_memory());
  return measured;
}

}  // namespace

void run_job(const Job& job, const fs::path& folder, EventWriter& events) {
  if (job.task == Task::kPeak || job.task == Task::kCeilings) {
    report_ready(job, events, {{"name", "native"}});
    return events.write(job.device == Device::kGpu ? measure_gpu(job) : measure_cpus(job));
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
  std::optional<TimeToAccuracy> target;
  if (job.target_accuracy > 0 && !job.gives_gradients()) target.emplace(job, events);
  const auto workload = prepare_workload(target ? target->scheduled_job() : job, folder, events);
  auto* training = dynamic_cast<Training*>(workload.get());
  if (target) target->attach(dynamic_cast<Training&>(*workload));
  report_ready(job, events, workload->describe());
  if (job.gives_gradients()) {
    if (training == nullptr) throw Error("mode {} has no gradients", name_of(job.recipe.mode));
    return job.task == Task::kTrace ? trace_steps(job, *training, folder, events)
                                    : verify_step(job, *training, events);
  }
  const std::optional<Totals> totals =
      run_benchmark(job, *workload, events, target ? &*target : nullptr);
  if (!totals || job.task != Task::kProfile) return;
  Event profile{Event::kMeasured};
  if (training != nullptr) profile.operations = training->profile(*totals);
  events.write(profile);
}

}  // namespace cnnbench
