#include "launch/supervisor.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "protocol/events.hpp"

namespace cnnbench {
namespace {

constexpr double kTickSeconds = 0.2;

/// Tells slow from stuck. An old CPU may need an hour for its first step, so until then only
/// idleness counts. After it, so does a step far longer than any before.
class Watchdog {
 public:
  explicit Watchdog(double limit_seconds) : limit_(limit_seconds) {}

  void note_event(const Json& event) {
    silent_ = idle_ = 0;
    slowest_step_ = std::max(slowest_step_, event.value("seconds", 0.0));
  }

  void note_time(double seconds, double cpu_seconds) {
    silent_ += seconds;
    idle_ += seconds;
    if (cpu_seconds > cpu_seconds_ + kLeastWork) {
      cpu_seconds_ = cpu_seconds;
      idle_ = 0;
    }
  }

  bool barks() const {
    return idle_ > limit_ || (slowest_step_ > 0 && silent_ > std::max(limit_, 20 * slowest_step_));
  }

  double silent_seconds() const { return silent_; }

 private:
  static constexpr double kLeastWork = 0.1;

  double limit_;
  double silent_ = 0;
  double idle_ = 0;
  double cpu_seconds_ = 0;
  double slowest_step_ = 0;
};

std::string last_line(const fs::path& log) {
  constexpr std::size_t kLongest = 300;
  const std::string text(trim(read_file(log)));
  return text.substr(text.rfind('\n') + 1, kLongest);
}

}  // namespace

Observation supervise(const fs::path& script, const fs::path& events, const fs::path& log,
                      const Watch& watch) {
  Observation seen;
  EventReader reader(events);
  Watchdog watchdog(watch.watchdog_seconds);
  const auto read_events = [&] {
    for (const Json& event : reader.read_new()) {
      watchdog.note_event(event);
      watch.on_event(event);
      seen.events.push_back(event);
    }
  };
  ChildProcess worker({"/bin/bash", script.string(), events.string()}, log);
  const double start = monotonic_seconds();
  std::optional<ProcessExit> exit;
  for (double before = start; !(exit = worker.wait(kTickSeconds));) {
    const double now = monotonic_seconds();
    // A longer gap means that the whole job was suspended, which is not the worker's fault.
    watchdog.note_time(std::min(now - std::exchange(before, now), 5 * kTickSeconds),
                       worker.cpu_seconds());
    read_events();
    watch.on_tick();
    if (watchdog.barks()) seen.ending = Ending::kNoProgress;
    if (watch.timeout_seconds > 0 && now - start > watch.timeout_seconds)
      seen.ending = Ending::kTimeLimit;
    if (stop_signal() != 0) seen.ending = Ending::kStopSignal;
    if (seen.ending != Ending::kByItself) break;
  }
  // Slurm signals every process of a job at once, so the worker may have gone first.
  if (exit && exit->signal != 0 && stop_signal() != 0) seen.ending = Ending::kStopSignal;
  seen.exit = exit ? *exit : worker.kill();
  seen.silent_seconds = watchdog.silent_seconds();
  read_events();
  seen.last_output = last_line(log);
  return seen;
}

}  // namespace cnnbench
