#pragma once

#include "schema/accounts.hpp"
#include "schema/facts.hpp"
#include "schema/status.hpp"

namespace cnnbench {

inline std::vector<GpuCard> gpus_of(const Facts& engine) {
  return engine.get<std::vector<GpuCard>>("gpus").value_or(std::vector<GpuCard>());
}

/// One operation of a profiled step.
struct ProfiledOperation {
  int node = 0;
  std::string kind{};
  std::string shape{};
  std::string kernel{};
  double seconds = 0;  ///< the mean over the steps
  double flops = 0;
  double bytes = 0;
  int team = 0;
  double last_start = 0;  ///< within the last step
  double last_seconds = 0;
  /// The part of `seconds` that a thread waits for the others, as a mean. A library does not tell.
  std::optional<double> barrier_seconds{};

  CNNBENCH_RECORD(node, kind, shape, kernel, seconds, flops, bytes, team, last_start, last_seconds,
                  barrier_seconds)
};

/// One line of what a worker reports. Its kind decides which other members it has, and a newer
/// worker's other kinds and members are passed over.
struct Event {
  static constexpr auto kVisibleGpus = "visible_gpus";
  static constexpr auto kReady = "ready";
  static constexpr auto kWarmupStep = "warmup_step";
  static constexpr auto kTimedBegin = "timed_begin";
  static constexpr auto kStep = "step";
  static constexpr auto kEvaluating = "evaluating";  ///< a sign of life
  static constexpr auto kEvaluated = "evaluated";
  static constexpr auto kTimedEnd = "timed_end";
  static constexpr auto kVerified = "verified";
  static constexpr auto kMeasured = "measured";
  static constexpr auto kWarning = "warning";
  static constexpr auto kError = "error";

  std::string event{};

  // ready
  std::optional<std::string> graph_hash{};
  IfAny<Facts> settings{};  ///< as the worker understood them
  IfAny<Facts> engine{};
  std::optional<ModelAccount> model{};  ///< of the user's own model, which has no graph
  // warmup_step, step, verified and evaluated; in the last, `count` steps so far took `seconds`
  std::optional<double> seconds{};  ///< in a burn-in, the mean of `count` steps
  std::optional<double> loss{};
  std::optional<std::int64_t> count{};
  std::optional<double> elapsed{};  ///< when those steps ended
  IfAny<std::vector<double>> gradient_norms{};
  std::optional<double> accuracy{};
  std::optional<double> top_5_accuracy{};
  // timed_begin and timed_end
  std::optional<double> clock_seconds{};
  std::optional<double> cpu_seconds{};
  std::optional<std::vector<std::vector<int>>> affinity{};  ///< of each thread
  std::optional<bool> parameters_finite{};
  IfAny<ByName<double>> seconds_by_kind{};
  std::optional<double> barrier_share{};
  std::optional<Communication> communication{};
  std::optional<InputAccount> input{};
  std::optional<ProbeAccount> probe{};
  std::optional<std::int64_t> replayed_steps{};
  std::optional<std::int64_t> skipped_steps{};  ///< in which fp16 overflowed
  IfAny<Facts> in_effect{};  ///< what a runner's steps really had, on its last event
  // measured
  std::optional<double> flops_per_second{};
  std::optional<double> bytes_per_second{};
  IfAny<std::vector<ProfiledOperation>> operations{};
  std::optional<Json> deviations{};
  // visible_gpus, warning and error
  std::optional<std::string> text{};
  std::optional<Status> status{};
  std::optional<std::string> reason{};
  std::optional<int> blames{};  ///< the rank that was waited for in vain; negative if it is unknown

  CNNBENCH_RECORD(event, graph_hash, settings, engine, model, seconds, loss, count, elapsed,
                  gradient_norms, accuracy, top_5_accuracy, clock_seconds, cpu_seconds, affinity,
                  parameters_finite, seconds_by_kind, barrier_share, communication, input, probe,
                  replayed_steps, skipped_steps, in_effect, flops_per_second, bytes_per_second,
                  operations, deviations, text, status, reason, blames)

  Sensors sensors{};  ///< read by the supervisor when a group of a burn-in's steps ends
};

}  // namespace cnnbench
