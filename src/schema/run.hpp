#pragma once

#include "schema/event.hpp"

namespace cnnbench {

struct Provenance {
  Facts host{};
  Facts engine{};  ///< the worker's account of itself

  CNNBENCH_RECORD(host, engine)
};

/// What came of one worker process.
struct Run {
  Status status = Status::kIncomplete;
  std::string reason{};
  std::vector<std::string> warnings{};
  std::string started{};
  double time_seconds = 0;
  double peak_memory_mb = 0;
  double cores_busy = 0;
  std::vector<double> step_seconds{};  ///< of the timed steps
  std::vector<double> losses{};
  ByName<double> seconds_by_kind{};
  Provenance provenance{};
  std::optional<double> barrier_share{};               ///< of the busy time
  std::optional<double> reported_images_per_second{};  ///< by a command, which gives no steps
  std::optional<double> idle_seconds = 0;              ///< before the end of a run that is not `ok`
  std::optional<Communication> communication{};
  std::optional<InputAccount> input{};
  std::optional<BurnIn> burn_in{};
  IfAny<std::vector<GpuUse>> gpus{};
  std::optional<AuditSummary> audit{};
  std::optional<ModelAccount> model{};  ///< of the user's own model
  IfAny<std::vector<Evaluation>> evaluations{};
  std::optional<NumaAccount> numa{};  ///< of the native engine on CPUs
  std::optional<NodePower> power{};
  std::optional<ProbeAccount> probe{};

  CNNBENCH_RECORD(status, reason, warnings, started, time_seconds, peak_memory_mb, cores_busy,
                  step_seconds, losses, seconds_by_kind, provenance, barrier_share,
                  reported_images_per_second, idle_seconds, communication, input, burn_in, gpus,
                  audit, model, evaluations, numa, power, probe)

  // These answer tasks other than a benchmark, and no result stores them.
  std::vector<double> gradient_norms{};
  std::optional<Event> measured{};

  // Nor these, by which a cell's ranks are held against each other.
  std::vector<int> cpus{};  ///< in its threads' masks, at the end
  std::optional<int> blames{};
};

}  // namespace cnnbench
