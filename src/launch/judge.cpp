#include "launch/judge.hpp"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <set>

#include "base/units.hpp"
#include "graph/graph_json.hpp"
#include "launch/ending.hpp"
#include "launch/workload_findings.hpp"
#include "machine/placement.hpp"
#include "schema/events.hpp"

namespace cnnbench {
namespace {

const Json* find_event(const Observation& seen, std::string_view name) {
  const auto found =
      std::ranges::find_if(seen.events, [&](const Json& e) { return e["event"] == name; });
  return found == seen.events.end() ? nullptr : &*found;
}

Failure divergence(const Observation& seen) {
  std::int64_t step = 0;
  for (const Json& event : seen.events) {
    if (event["event"] != "step" && event["event"] != "warmup_step") continue;
    step += event.value("count", 1);
    if (event.contains("loss") && !event["loss"].is_number()) {
      return {{Status::kDiverged,
               fmt::format("the loss is not finite at step {}, counting warm-up", step)}};
    }
  }
  const Json* end = find_event(seen, "timed_end");
  if (end != nullptr && !end->value("parameters_finite", true)) {
    return {{Status::kDiverged, "some parameters are not finite after the last step"}};
  }
  return std::nullopt;
}

Failure reported_error(const Observation& seen) {
  const Json* error = find_event(seen, "error");
  if (error == nullptr) return std::nullopt;
  const auto status = parse_name<Status>(error->at("status").get<std::string>());
  return {{status == Status::kOk ? Status::kFailed : status, error->at("reason")}};
}

/// A runner says after its steps what they really had. It leaves out what it cannot see.
Failure other_settings_in_effect(const Job& job, const Run& run) {
  Json asked = settings_to_json(job);
  asked["graph_hash"] = graph_hash(job.graph);
  asked["devices"] = job.devices();
  if (job.pinned) {
    asked["intra_threads"] = job.pools.at(0).size();
    if (job.device == Device::kCpu) asked["inter_threads"] = job.pools.size();
  }
  const Json in_effect = run.engine.value("in_effect", Json::object());
  for (const auto& [key, used] : in_effect.items()) {
    if (used.is_null() || !asked.contains(key) || used == asked[key]) continue;
    return {{Status::kFailed, key == "graph_hash"
                                  ? "the worker's tensors had other shapes than the network's"
                                  : fmt::format("the worker used {} {}, not {}", key, used.dump(),
                                                asked[key].dump())}};
  }
  return std::nullopt;
}

Failure other_work(const Job& job, const Observation& seen, const Run& run) {
  const auto failed = [](const std::string& why) { return Failure({Status::kFailed, why}); };
  const Json* ready = find_event(seen, "ready");
  if (ready == nullptr) return failed("the worker ended without reporting anything");
  if (ready->at("graph_hash") != graph_hash(job.graph))
    return failed("the worker built another network");
  const Json asked = settings_to_json(job);
  for (const auto& [key, value] : asked.items()) {
    const Json used = ready->at("settings").value(key, Json());
    if (used != value)
      return failed(fmt::format("the worker used {} {}, not {}", key, used.dump(), value.dump()));
  }
  if (job.task == Task::kPeak || job.task == Task::kCeilings) {
    return run.measured.is_object() ? Failure() : failed("the worker measured nothing");
  }
  if (job.gives_gradients()) {
    return find_event(seen, "verified") != nullptr ? Failure()
                                                   : failed("the worker gave no gradients");
  }
  const bool all_steps = job.num_batches == kAutomaticSteps
                             ? !run.step_seconds.empty()
                             : std::ssize(run.step_seconds) == job.num_batches;
  if (find_event(seen, "timed_end") == nullptr || !all_steps) {
    return failed(fmt::format("the worker reported {} of {} steps", run.step_seconds.size(),
                              job.num_batches));
  }
  if (std::ranges::min(run.step_seconds) <= 0)
    return failed("the worker reported a step of no time");
  return std::nullopt;
}

/// The tests' stand-in for CUDA gives its cards such names.
Failure simulation(const Job& job, const Run& run) {
  const bool timed = job.task == Task::kBenchmark || job.task == Task::kProfile;
  if (!timed || !run.engine.value("device_name", "").starts_with("Simulated")) return std::nullopt;
  return {{Status::kUnavailable, "the GPU is simulated, so its times measure nothing"}};
}

void check_cores(const Job& job, const Json& begin, const Json& end, Run& run) {
  const auto change = [&](const char* key) {
    return end.at(key).get<double>() - begin.at(key).get<double>();
  };
  run.cores_busy = change("cpu_seconds") / change("clock_seconds");
  const std::vector<int> cpus = job.cpus();
  const std::set<int> given(cpus.begin(), cpus.end());
  std::set<int> used;
  for (const Json& mask : end.at("affinity")) used.insert(mask.begin(), mask.end());
  if (job.pinned && !std::ranges::includes(given, used)) {
    run.warnings.push_back(fmt::format("threads ended on CPUs {}, not {}",
                                       format_cpus({used.begin(), used.end()}),
                                       format_cpus({given.begin(), given.end()})));
  }
  // A short run gives the audit too few samples to say why.
  constexpr double kLeastBusyShare = 0.75;
  const bool explained = !run.audit.is_null() && !run.audit.at("findings").empty();
  if (job.device == Device::kCpu && job.data.empty() && !explained &&
      run.cores_busy < kLeastBusyShare * static_cast<double>(given.size())) {
    run.warnings.push_back(
        fmt::format("only {:.1f} of {} cores were busy", run.cores_busy, given.size()));
  }
}

void add_lap(const Job& job, const Json& event, Run& run) {
  Json lap{{"seconds", event.at("elapsed")},
           {"images_per_second",
            1.0 * job.recipe.batch_size * job.devices() / event.at("seconds").get<double>()}};
  lap.update(event.at("sensors"));
  run.burn_in["steps_in_group"] = event.at("count");
  run.burn_in["timeline"].push_back(lap);
}

void collect(const Job& job, const Observation& seen, Run& run) {
  for (const Json& event : seen.events) {
    if (event["event"] == "ready") run.engine = event.at("engine");
    if (event["event"] == "measured") run.measured = event;
    if (event.contains("in_effect")) run.engine["in_effect"] = event["in_effect"];
    if (event["event"] == "step") run.step_seconds.push_back(event.at("seconds"));
    if (event.contains("elapsed")) add_lap(job, event, run);
    if ((event["event"] == "step" || event["event"] == "verified") &&
        job.recipe.mode != Mode::kInput) {
      run.losses.push_back(number_or_nan(event.value("loss", Json())));
    }
    for (const Json& norm : event.value("gradient_norms", Json::array())) {
      run.gradient_norms.push_back(number_or_nan(norm));
    }
  }
  const Json* begin = find_event(seen, "timed_begin");
  const Json* end = find_event(seen, "timed_end");
  if (begin == nullptr || end == nullptr) return;
  check_cores(job, *begin, *end, run);
  if (end->contains("barrier_share")) run.barrier_share = end->at("barrier_share");
  run.input = end->value("input", Json());
  if (end->contains("replayed_steps")) run.burn_in["replayed_steps"] = end->at("replayed_steps");
  run.communication = end->value("communication", Json());
  run.seconds_by_kind = end->value("seconds_by_kind", Json::object());
}

}  // namespace

Run judge(const Job& job, const Observation& seen) {
  Run run = observed_run(seen);
  collect(job, seen, run);
  Failure failure = divergence(seen);
  if (!failure && seen.ending != Ending::kStopSignal) failure = reported_error(seen);
  if (!failure) failure = abnormal_end(seen);
  if (!failure) failure = other_work(job, seen, run);
  if (!failure) failure = other_settings_in_effect(job, run);
  if (!failure && !run.input.is_null()) judge_input(run);
  if (!failure && job.duration_seconds > 0) judge_burn_in(run);
  if (!failure) failure = simulation(job, run);
  set_status(run, failure);
  return run;
}

}  // namespace cnnbench
