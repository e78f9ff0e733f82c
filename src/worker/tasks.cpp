#include "worker/tasks.hpp"

#include <unistd.h>

#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "backend/cpu/ceilings.hpp"
#include "backend/cpu/cpu_session.hpp"
#include "backend/cpu/isa.hpp"
#include "backend/reference/reference.hpp"
#include "base/units.hpp"
#include "graph/graph_json.hpp"
#include "machine/limits.hpp"
#include "worker/description.hpp"

namespace cnnbench {
namespace {

void report_ready(const Job& job, EventWriter& events, const Json& engine) {
  events.write("ready", {{"graph_hash", graph_hash(job.graph)},
                         {"settings", settings_to_json(job)},
                         {"engine", engine}});
}

void verify(Session& session, EventWriter& events) {
  const double loss = session.step();
  std::vector<double> norms;
  const std::vector<Parameter>& parameters = session.plan().parameters;
  for (int id = 0; id < std::ssize(parameters); ++id) {
    if (!parameters[id].trainable()) continue;
    double squares = 0;
    for (const double value : session.read_gradient(id)) squares += value * value;
    norms.push_back(std::sqrt(squares));
  }
  events.write("verified", {{"loss", loss}, {"gradient_norms", norms}});
}

/// Runs and reports steps, and returns whether the loss stayed finite.
template <class AfterStep>
bool run_steps(Session& session, int count, const char* event, EventWriter& events,
               AfterStep after_step) {
  for (int step = 0; step < count; ++step) {
    const double start = monotonic_seconds();
    const double loss = session.step();
    events.write(event, {{"seconds", monotonic_seconds() - start}, {"loss", loss}});
    if (!std::isfinite(loss)) return false;
    after_step();
  }
  return true;
}

Json checkpoint(cpu::CpuSession& session) {
  return {{"clock_seconds", monotonic_seconds()},
          {"cpu_seconds", static_cast<double>(std::clock()) / CLOCKS_PER_SEC},
          {"affinity", session.read_affinity()}};
}

void benchmark(const Job& job, cpu::CpuSession& session, EventWriter& events) {
  if (!run_steps(session, job.num_warmup_batches, "warmup_step", events, [] {})) return;
  Profile profile(session);
  events.write("timed_begin", checkpoint(session));
  if (!run_steps(session, job.num_batches, "step", events, [&] { profile.add_step(); })) return;
  Json end = checkpoint(session);
  end["parameters_finite"] = session.parameters_are_finite();
  end["seconds_by_kind"] = profile.seconds_by_kind();
  events.write("timed_end", end);
  if (job.task == Task::kProfile) events.write("measured", {{"operations", profile.operations()}});
}

void measure_machine(const Job& job, EventWriter& events) {
  std::vector<int> cpus;
  for (const auto& pool : job.pools) cpus.insert(cpus.end(), pool.begin(), pool.end());
  cpu::Team team(cpus);
  report_ready(job, events, {{"name", "native"}});
  Json measured{{"flops_per_second", cpu::peak_flops_per_second(team)}};
  if (job.task == Task::kCeilings) {
    measured["bytes_per_second"] = cpu::memory_bytes_per_second(team, available_memory());
  }
  events.write("measured", measured);
}

}  // namespace

void run_job(const Job& job, EventWriter& events) {
  if (job.task == Task::kPeak || job.task == Task::kCeilings) return measure_machine(job, events);
  if (job.task == Task::kReference) {
    const auto session = reference::make_session(job.graph, job.recipe, false, available_memory());
    session->initialise();
    report_ready(job, events, {{"name", "reference"}});
    return verify(*session, events);
  }
  if (job.device != Device::kCpu) throw UnavailableError("this build has no GPU engine");
  cpu::require_precision(job.recipe.precision);
  cpu::CpuSession session(job.graph, job.recipe, {job.pools, available_memory()});
  session.initialise();
  report_ready(job, events, describe_engine(session));
  job.task == Task::kVerify ? verify(session, events) : benchmark(job, session, events);
}

}  // namespace cnnbench
