#include "run/launch/ending.hpp"

#include <csignal>

#include "base/process.hpp"
#include "base/units.hpp"
#include "system/sensors/gpu_monitor.hpp"

namespace cnnbench {
namespace {

Failure death(const ProcessExit& exit, const std::string& last_words) {
  const std::string output = last_words.empty() ? "" : ": " + last_words;
  // A shell or a container between us and the worker turns its signal into a status.
  const int signal = exit.code > 128 && exit.code < 160 ? exit.code - 128 : exit.signal;
  if (signal == SIGILL) {
    return {{Status::kFailed,
             "illegal instruction: the worker was built for a newer CPU than this one"}};
  }
  if (signal != 0)
    return {
        {Status::kFailed, fmt::format("the worker died of {}{}", describe_signal(signal), output)}};
  if (exit.code == 0) return std::nullopt;
  if (exit.code == 126 || exit.code == 127)
    return {{Status::kUnavailable, "the worker could not start" + output}};
  return {{Status::kFailed, fmt::format("the worker exited with status {}{}", exit.code, output)}};
}

}  // namespace

Failure abnormal_end(const Observation& seen) {
  switch (seen.ending) {
    case Ending::kStopSignal:
      return {{Status::kIncomplete, "stopped by " + describe_signal(stop_signal())}};
    case Ending::kCancelled:
      return {{Status::kIncomplete, "stopped because another rank failed"}};
    case Ending::kTimeLimit:
      return {{Status::kTimeout,
               "ended by the time limit after " + format_duration(seen.exit.wall_seconds)}};
    case Ending::kNoProgress:
      return {{Status::kTimeout, "no progress for " + format_duration(seen.silent_seconds)}};
    case Ending::kMemoryLimit:
      return {{Status::kOutOfMemory, "the worker took nearly all the memory that there is"}};
    case Ending::kKernelOom:
      return {{Status::kOutOfMemory, "the kernel's OOM killer ended the worker"}};
    default:
      break;
  }
  if (Failure failure = death(seen.exit, seen.last_words)) return failure;
  if (seen.suspended) return {{Status::kIncomplete, "it was suspended while being timed"}};
  return std::nullopt;
}

Run observed_run(const Observation& seen) {
  Run run{.time_seconds = seen.exit.wall_seconds,
          .peak_memory_mb = seen.exit.peak_memory_bytes / kMebibyte,
          .idle_seconds = seen.idle_seconds};
  run.gpus = seen.gpus;
  run.power = seen.power;
  run.warnings = throttle_warnings(seen.gpus, seen.gpu_ids);
  for (const Event& event : seen.events) {
    if (event.event == Event::kWarning) run.warnings.push_back(event.text.value_or(""));
  }
  if (seen.audit) {
    run.cores_busy = seen.audit->cores_busy;
    run.audit = *seen.audit;
    for (const Finding& finding : seen.audit->findings)
      run.warnings.push_back(finding.code + ": " + finding.evidence);
  }
  return run;
}

void set_status(Run& run, const Failure& failure) {
  std::tie(run.status, run.reason) = failure.value_or(std::pair{Status::kOk, ""});
  run.idle_seconds = failure ? std::optional(run.idle_seconds.value_or(0)) : std::nullopt;
  std::ranges::replace_if(
      run.reason, [](unsigned char c) { return c < ' '; }, ' ');
}

}  // namespace cnnbench
