#include "run/launch/judge.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/units.hpp"
#include "engine/graph/graph_json.hpp"
#include "run/launch/ending.hpp"
#include "run/launch/workload_findings.hpp"
#include "system/placement.hpp"

namespace cnnbench {
namespace {

const Event* find_event(const Observation& seen, std::string_view kind) {
  const auto found = std::ranges::find(seen.events, kind, &Event::event);
  return found == seen.events.end() ? nullptr : &*found;
}

Failure divergence(const Observation& seen) {
  std::int64_t step = 0;
  for (const Event& event : seen.events) {
    if (event.event != Event::kStep && event.event != Event::kWarmupStep) continue;
    step += event.count.value_or(1);
    if (!std::isfinite(event.loss.value_or(0))) {
      return {{Status::kDiverged,
               fmt::format("the loss is not finite at step {}, counting warm-up", step)}};
    }
  }
  const Event* end = find_event(seen, Event::kTimedEnd);
  if (end != nullptr && !end->parameters_finite.value_or(true)) {
    return {{Status::kDiverged, "some parameters are not finite after the last step"}};
  }
  return std::nullopt;
}

Failure reported_error(const Observation& seen) {
  const Event* error = find_event(seen, Event::kError);
  if (error == nullptr) return std::nullopt;
  const Status status = error->status.value_or(Status::kFailed);
  return {{status == Status::kOk ? Status::kFailed : status, error->reason.value_or("")}};
}

/// A runner says after its steps what they really had. It leaves out what it cannot see.
Failure other_settings_in_effect(const Job& job, const Run& run) {
  Json asked = settings_to_json(job);
  if (job.has_graph()) asked["graph_hash"] = graph_hash(job.graph);
  asked["devices"] = job.devices();
  if (job.pinned) {
    asked["intra_threads"] = job.pools.at(0).size();
    if (job.device == Device::kCpu) asked["inter_threads"] = job.pools.size();
  }
  for (const auto& [key, used] : run.provenance.engine.group("in_effect")) {
    if (used.is_null() || !asked.contains(key) || used == asked[key]) continue;
    return {{Status::kFailed, key == "graph_hash"
                                  ? "the worker's tensors had other shapes than the network's"
                                  : fmt::format("the worker used {} {}, not {}", key, used.dump(),
                                                asked[key].dump())}};
  }
  return std::nullopt;
}

bool is_sound(const std::optional<ModelAccount>& model) {
  if (!model) return false;
  if (model->unit == kTokensPerSecond) return model->per_sample >= 1;
  return (model->unit == kImagesPerSecond || model->unit == kSamplesPerSecond) &&
         model->per_sample == 1;
}

/// The user's own code has the last word on its sizes.
void note_unused_sizes(const Job& job, Run& run) {
  const auto note = [&](const char* key, int asked, std::optional<std::int64_t> used) {
    if (asked == 0 || used == asked) return;
    run.warnings.push_back(fmt::format("{} {} had no effect on this model{}", key, asked,
                                       used ? fmt::format(", which has {}", *used) : ""));
  };
  note("image_size", job.image_size, run.model->image_size);
  note("num_classes", job.num_classes, run.model->num_classes);
  note("sequence_length", job.sequence_length, run.model->sequence_length);
}

Failure other_work(const Job& job, const Observation& seen, const Run& run) {
  const auto failed = [](const std::string& why) { return Failure({Status::kFailed, why}); };
  const Event* ready = find_event(seen, Event::kReady);
  if (ready == nullptr) return failed("the worker ended without reporting anything");
  if (job.has_graph() && ready->graph_hash != graph_hash(job.graph))
    return failed("the worker built another network");
  if (!job.user_model.empty() && !run.model)
    return failed("the worker did not say what a step of this model counts");
  const Json asked = settings_to_json(job);
  for (const auto& [key, value] : asked.items()) {
    const Json used = ready->settings.get<Json>(key).value_or(nullptr);
    if (used != value)
      return failed(fmt::format("the worker used {} {}, not {}", key, used.dump(), value.dump()));
  }
  if (job.task == Task::kPeak || job.task == Task::kCeilings) {
    return run.measured && run.measured->flops_per_second ? Failure()
                                                          : failed("the worker measured nothing");
  }
  if (job.gives_gradients()) {
    return find_event(seen, Event::kVerified) != nullptr ? Failure()
                                                         : failed("the worker gave no gradients");
  }
  const bool all_steps = job.num_batches == kAutomaticSteps || job.target_accuracy > 0
                             ? !run.step_seconds.empty()
                             : std::ssize(run.step_seconds) == job.num_batches;
  if (find_event(seen, Event::kTimedEnd) == nullptr || !all_steps) {
    return failed(fmt::format("the worker reported {} of {} steps", run.step_seconds.size(),
                              job.num_batches));
  }
  if (!std::ranges::all_of(run.step_seconds, [](double seconds) { return seconds > 0; }))
    return failed("the worker reported a step of no time");
  if (!job.probe.empty() && (!run.probe || run.probe->amount <= 0))
    return failed("the worker did not say what a step of this probe does");
  return std::nullopt;
}

void check_cores(const Job& job, const Event& begin, const Event& end, Run& run) {
  if (!begin.cpu_seconds || !begin.clock_seconds || !end.cpu_seconds || !end.clock_seconds ||
      !end.affinity)
    throw Error("the worker reported no clocks or no affinity round its timed steps");
  run.cores_busy =
      (*end.cpu_seconds - *begin.cpu_seconds) / (*end.clock_seconds - *begin.clock_seconds);
  const std::vector<int> cpus = job.cpus();
  const std::set<int> given(cpus.begin(), cpus.end());
  std::set<int> used;
  for (const auto& mask : *end.affinity) used.insert(mask.begin(), mask.end());
  run.cpus = {used.begin(), used.end()};
  if (job.pinned && !std::ranges::includes(given, used)) {
    run.warnings.push_back(fmt::format("threads ended on CPUs {}, not {}", format_cpus(run.cpus),
                                       format_cpus({given.begin(), given.end()})));
  }
  // A short run gives the audit too few samples to say why.
  constexpr double kLeastBusyShare = 0.75;
  const bool explained = run.audit && !run.audit->findings.empty();
  if (job.device == Device::kCpu && job.data.empty() && !explained && !job.probes_fabric() &&
      run.cores_busy < kLeastBusyShare * static_cast<double>(given.size())) {
    run.warnings.push_back(
        fmt::format("only {:.1f} of {} cores were busy", run.cores_busy, given.size()));
  }
}

void add_burn_in_sample(const Job& job, const ModelAccount& model, const Event& event,
                        BurnIn& burn_in) {
  burn_in.steps_in_group = event.count;
  BurnInSample sample{event.sensors, *event.elapsed};
  (model.unit == kImagesPerSecond ? sample.images_per_second : sample.rate) =
      1.0 * job.recipe.batch_size * job.devices() * static_cast<double>(model.per_sample) /
      event.seconds.value_or(0);
  burn_in.timeline.push_back(sample);
}

Evaluation evaluation_in(const Event& event) {
  if (event.count > 0 && event.seconds > 0 && event.accuracy >= 0 && event.accuracy <= 1)
    return {*event.count, *event.seconds, *event.accuracy};
  throw Error("the worker reported an evaluation without its steps, seconds or accuracy");
}

void collect(const Job& job, const ModelAccount& planned, const Observation& seen, Run& run) {
  const auto burn_in = [&]() -> BurnIn& {
    return run.burn_in ? *run.burn_in : run.burn_in.emplace();
  };
  for (const Event& event : seen.events) {
    const bool step = event.event == Event::kStep;
    if (event.event == Event::kReady) run.provenance.engine = event.engine;
    if (event.model && !job.user_model.empty()) run.model = event.model;
    if (event.event == Event::kEvaluated) run.evaluations.push_back(evaluation_in(event));
    if (event.event == Event::kMeasured) run.measured = event;
    if (event.blames) run.blames = event.blames;
    if (!event.in_effect.empty()) run.provenance.engine.set("in_effect", encode(event.in_effect));
    if (step) run.step_seconds.push_back(event.seconds.value_or(0));
    if (event.elapsed) add_burn_in_sample(job, run.model.value_or(planned), event, burn_in());
    if ((step || event.event == Event::kVerified) && job.recipe.mode != Mode::kInput &&
        job.probe.empty())
      run.losses.push_back(event.loss.value_or(NAN));
    std::ranges::copy(event.gradient_norms, std::back_inserter(run.gradient_norms));
  }
  const Event* begin = find_event(seen, Event::kTimedBegin);
  const Event* end = find_event(seen, Event::kTimedEnd);
  if (begin == nullptr || end == nullptr) return;
  check_cores(job, *begin, *end, run);
  run.barrier_share = end->barrier_share;
  run.input = end->input;
  run.probe = end->probe;
  if (end->replayed_steps) burn_in().replayed_steps = end->replayed_steps;
  run.communication = end->communication;
  run.seconds_by_kind = end->seconds_by_kind;
}

}  // namespace

Run judge(const Job& job, const ModelAccount& planned, const Observation& seen) {
  Run run = observed_run(seen);
  collect(job, planned, seen, run);
  if (!is_sound(run.model)) run.model.reset();
  Failure failure = divergence(seen);
  if (!failure && seen.ending != Ending::kStopSignal) failure = reported_error(seen);
  if (!failure) failure = abnormal_end(seen);
  if (!failure) failure = other_work(job, seen, run);
  if (!failure) failure = other_settings_in_effect(job, run);
  if (!failure && run.model) note_unused_sizes(job, run);
  if (!failure && run.input) judge_input(run);
  if (!failure && job.duration_seconds > 0) judge_burn_in(run);
  set_status(run, failure);
  return run;
}

void void_if_simulated(Task task, Run& run) {
  if (run.status == Status::kOk && (task == Task::kBenchmark || task == Task::kProfile) &&
      run.provenance.engine.text("device_name").starts_with("Simulated"))
    set_status(run, {{Status::kUnavailable, "the GPU is simulated, so its times measure nothing"}});
}
}  // namespace cnnbench
