#include "run/campaign/scaling.hpp"

#include "base/fold.hpp"
#include "base/units.hpp"

namespace cnnbench {
namespace {

std::string milliseconds(double seconds) { return fmt::format("{:.1f} ms", 1e3 * seconds); }

/// The seconds of a step that one cause takes.
struct Loss {
  const char* limit;
  double seconds;
  std::string words;
};

// The rank that comes last waits only for the fabric, and the others wait for it too. If even that
// rank waits far longer than the bytes take, the ranks are taking turns at being last.
std::vector<Loss> losses_by_waits(const Communication& waits, double predicted, double input,
                                  double lost) {
  constexpr double kSlowerInTraining =
      3;  // which does not block, and shares the cores and the memory
  const double least = waits.least_wait_seconds.value_or(*waits.wait_seconds);
  const double fabric = std::min(least, kSlowerInTraining * predicted);
  const double behind = waits.usual_wait_seconds.value_or(least) - least;
  const double in_turn = least - fabric;
  return {{"fabric", fabric, "The fabric holds it back."},
          {"straggler", behind + in_turn - input,
           behind > in_turn
               ? fmt::format("A straggler holds it back: the others wait {} for rank {} on {}.",
                             milliseconds(behind), waits.slowest_rank.value_or(0),
                             waits.slowest_host.value_or("its node"))
               : "Stragglers hold it back: the ranks take turns at being late."},
          {"contention", lost - least - std::max(behind, input),
           "The ranks compute more slowly together than alone, as when they share memory or a "
           "power limit."}};
}

std::vector<Loss> losses_by_rate(double predicted, double input, double lost) {
  return {{"fabric", std::min(predicted, lost - input), "The fabric holds it back."},
          {"unknown", lost - input - predicted,
           "The fabric does not explain the loss; the native engine would tell a straggler from "
           "contention."}};
}

}  // namespace

Cell all_reduce_beside(const Cell& cell) {
  const bool native = cell.toolchain.engine == Engine::kNative;
  Cell probe{.model = "all_reduce",
             .num_batches = 5,
             .num_warmup_batches = 1,
             .probe_mb = !native                              ? 25
                         : cell.device.device == Device::kGpu ? 16
                                                              : 4,
             .timeout = cell.timeout,
             .watchdog = cell.watchdog,
             .device = cell.device,
             .toolchain = cell.toolchain};
  if (cell.device.device == Device::kCpu) probe.device.threads = {1, 1, 1};
  return probe;
}

double predict_seconds(const std::vector<MessageTime>& times, std::int64_t bytes) {
  const auto above = std::ranges::lower_bound(times, bytes, {}, &MessageTime::bytes);
  if (above == times.end())
    return times.back().seconds * static_cast<double>(bytes) /
           static_cast<double>(times.back().bytes);
  if (above == times.begin()) return above->seconds;
  const MessageTime& below = *(above - 1);
  return std::lerp(
      below.seconds, above->seconds,
      static_cast<double>(bytes - below.bytes) / static_cast<double>(above->bytes - below.bytes));
}

void explain_scaling(Result& result) {
  constexpr double kLeastShare = 0.05;
  const Run& run = result.runs.back();
  const Communication& waits = run.communication.value();
  const double step = mean(run.step_seconds);
  const double lost = step * (1 - *result.scaling_efficiency);
  const double predicted = *result.predicted_communication_seconds;
  const double input = step * result.input_wait_share.value_or(0);
  std::vector<Loss> losses = waits.wait_seconds ? losses_by_waits(waits, predicted, input, lost)
                                                : losses_by_rate(predicted, input, lost);
  losses.insert(losses.begin(),
                {{"none", kLeastShare * step, "Nothing takes 5% of a step."},
                 {"input", input,
                  fmt::format("The input holds it back: a rank waits {} for its images.",
                              milliseconds(input))}});
  const Loss& most = *std::ranges::max_element(losses, {}, &Loss::seconds);
  result.scaling_limit = most.limit;
  result.scaling_explanation = fmt::format(
      "a step of {} {}, and all_reduce predicts {} for its {} of gradients. {}", milliseconds(step),
      waits.wait_seconds
          ? fmt::format("waits {} for the other ranks", milliseconds(*waits.wait_seconds))
          : fmt::format("takes {} on one rank alone", milliseconds(step - lost)),
      milliseconds(predicted), format_bytes(static_cast<double>(*waits.bytes_per_step)),
      most.words);
}

}  // namespace cnnbench
