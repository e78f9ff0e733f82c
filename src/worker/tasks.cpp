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
#include "worker/benchmark.hpp"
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

/// Unpinned, the pools share as many threads as OpenMP has been told to use.
std::vector<std::vector<int>> pools_of(const Job& job) {
  if (job.pinned) return job.pools;
  const auto threads = std::max<std::size_t>(1, omp_get_max_threads() / job.pools.size());
  return {job.pools.size(), std::vector<int>(threads, cpu::kAnyCpu)};
}

std::unique_ptr<Communicator> join_job(const Job& job) {
  auto ranks = job.recipe.ranks > 1 ? join_ranks() : nullptr;
  if (job.recipe.ranks > 1 &&
      (!ranks || ranks->ranks() != job.recipe.ranks || ranks->rank() != job.recipe.rank)) {
    throw UnavailableError("the launcher started {} ranks, and the worker's MPI sees {}",
                           job.recipe.ranks, ranks ? ranks->ranks() : 1);
  }
  return ranks;
}

void measure_machine(const Job& job, EventWriter& events) {
  cpu::Team team(job.cpus());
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
  if (job.device != Device::kCpu) throw UnavailableError("the native engine does not run on GPUs");
  cpu::require_precision(job.recipe.precision);
  const auto ranks = join_job(job);
  cpu::CpuSession session(
      job.graph, job.recipe,
      {.pools = pools_of(job),
       .memory_limit = available_memory(),
       .ranks = ranks.get(),
       .shards_update = job.variable_update == VariableUpdate::kParameterServer});
  session.initialise();
  report_ready(job, events, describe_engine(session));
  if (job.task == Task::kVerify || job.task == Task::kProbe) return verify(session, events);
  run_benchmark(job, session, ranks.get(), events);
}

}  // namespace cnnbench
