#include "run/launch/supervisor.hpp"

#include <csignal>
#include <deque>

#include "base/lines.hpp"
#include "base/process.hpp"
#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/statistics/stopping.hpp"
#include "run/launch/watchdog.hpp"
#include "system/audit/auditor.hpp"
#include "system/limits.hpp"
#include "system/sensors/cpu_sensors.hpp"
#include "system/sensors/gpu_monitor.hpp"
#include "system/sensors/node_meter.hpp"
#include "worker/protocol/event_file.hpp"

namespace cnnbench {
namespace {

constexpr double kTickSeconds = 0.2;
/// A longer gap between ticks means that the supervisor was suspended, and the job with it.
constexpr double kLongestGap = 3;

/// The last message of an error, which tools may wrap over lines; else the last line.
std::string last_words(const fs::path& log) {
  constexpr std::size_t kLongest = 300;
  std::deque<std::string> tail;
  for_each_line(log, [&](std::string_view line, auto) {
    if (!trim(line).empty()) tail.emplace_back(trim(line));
    if (tail.size() > 15) tail.pop_front();
  });
  const auto error = std::find_if(tail.rbegin(), tail.rend(), [](const std::string& line) {
    return to_lower(line).find("error") != std::string::npos;
  });
  if (error == tail.rend()) return tail.empty() ? "" : tail.back().substr(0, kLongest);
  const auto first = error.base() - 1;
  return join({first, first + std::min<std::ptrdiff_t>(2, tail.end() - first)}, " ")
      .substr(0, kLongest);
}

class Supervisor {
 public:
  Supervisor(const fs::path& script, const fs::path& events, const fs::path& log,
             const Watch& watch)
      : watch_(watch),
        stop_file_(events.string() + ".stop"),
        reader_(events),
        watchdog_(watch.watchdog_seconds, watch.spins),
        gpus_(watch.gpus.empty() ? nullptr : std::make_unique<GpuMonitor>(watch.vendor)),
        worker_({"/bin/bash", script.string(), events.string()}, log),
        tree_({worker_.guardian()}) {
    if (watch.timed_throughout) begin_timing();
  }

  Observation run() {
    std::optional<ProcessExit> exit;
    while (!exit && seen_.ending == Ending::kByItself) {
      exit = worker_.wait(kTickSeconds);
      tick();
      if (!exit) seen_.ending = reason_to_end();
    }
    seen_.exit = exit ? *exit : worker_.kill();
    read_events();
    end_timing();
    const bool killed = seen_.exit.shell_status() == 128 + SIGKILL;
    if (exit && killed && count_oom_kills() > oom_kills_) seen_.ending = Ending::kKernelOom;
    // Slurm signals every process of a job at once, so the worker may have gone first.
    if (exit && (exit->signal != 0 || exit->code != 0) && stop_signal() != 0)
      seen_.ending = Ending::kStopSignal;
    if (gpus_) seen_.gpus = gpus_->summary();
    seen_.gpu_ids = watch_.gpus;
    if (meter_) seen_.power = meter_->power();
    seen_.silent_seconds = watchdog_.silent_seconds();
    seen_.idle_seconds = watchdog_.idle_seconds();
    return std::move(seen_);
  }

 private:
  void tick() {
    const double now = monotonic_seconds();
    const double gap = now - std::exchange(last_tick_, now);
    bool paused = gap > kLongestGap || std::exchange(pauses_, worker_.pauses()) != pauses_;
    double cpu_seconds = 0;
    resident_bytes_ = 0;
    for (const ProcessStat& process : tree_.read()) {
      cpu_seconds += process.cpu_seconds + process.reaped_seconds;
      resident_bytes_ = std::max(resident_bytes_, process.resident_bytes);
      paused = paused || process.state == 'T';
    }
    watchdog_.note_time(std::min(gap, kLongestGap), cpu_seconds);
    touched_timing_ = timing_;
    read_events();
    seen_.suspended = seen_.suspended || (paused && touched_timing_);
    if (gpus_ && timing_) gpus_->sample(monotonic_seconds());
    if (meter_ && timing_) meter_->sample(monotonic_seconds());
    if (auditor_) auditor_->sample_if_due();
    if (timing_ && watch_.auto_limit_seconds > 0 && !stop_sent_ &&
        has_enough_steps(steps_, watch_.auto_limit_seconds)) {
      write_file(stop_file_, "");
      stop_sent_ = true;
    }
    watch_.on_tick();
  }

  void read_events() {
    std::optional<Sensors> sensors;
    for (Event& event : reader_.read_new()) {
      watchdog_.note_event(event.event == Event::kEvaluated
                               ? 0  // its seconds are those of all steps so far
                               : event.seconds.value_or(0) * event.count.value_or(1));
      if (event.event == Event::kEvaluating) watchdog_.note_evaluation();
      if (event.elapsed) {
        if (!sensors) sensors = read_sensors();
        event.sensors = *sensors;
      }
      if (gpus_ && event.event == Event::kVisibleGpus)
        gpus_->watch_visible(event.text.value_or(""));
      if (gpus_ && event.event == Event::kReady) gpus_->watch(gpus_of(event.engine));
      if (event.event == Event::kTimedBegin) begin_timing();
      if (event.event == Event::kStep) steps_.push_back(event.seconds.value_or(0));
      if (event.event == Event::kTimedEnd) end_timing();
      watch_.on_event(event);
      seen_.events.push_back(std::move(event));
    }
  }

  Sensors read_sensors() {
    if (gpus_) return gpus_->latest();
    if (!cpu_sensors_) cpu_sensors_.emplace(watch_.cpus);
    return cpu_sensors_->read(monotonic_seconds());
  }

  void begin_timing() {
    timing_ = touched_timing_ = true;
    if (watch_.meters_node) meter_.emplace();
    if (watch_.audits && !watch_.cpus.empty())
      auditor_.emplace(audit::Target{
          .roots = {worker_.guardian()}, .granted = watch_.cpus, .ignored = worker_.guardian()});
  }

  void end_timing() {
    timing_ = false;
    if (auditor_) seen_.audit = auditor_->report();
    auditor_.reset();
  }

  Ending reason_to_end() const {
    if (stop_signal() != 0) return Ending::kStopSignal;
    if (resident_bytes_ > watch_.memory_limit) return Ending::kMemoryLimit;
    if (watch_.timeout_seconds > 0 && last_tick_ - start_ > watch_.timeout_seconds)
      return Ending::kTimeLimit;
    if (watchdog_.barks()) return Ending::kNoProgress;
    return watch_.cancelled() ? Ending::kCancelled : Ending::kByItself;
  }

  const Watch& watch_;
  fs::path stop_file_;
  EventReader reader_;
  Watchdog watchdog_;
  std::unique_ptr<GpuMonitor> gpus_;  ///< before the worker, since NVML may take seconds to start
  double oom_kills_ = count_oom_kills();
  ChildProcess worker_;
  ProcessTree tree_;
  std::optional<audit::Auditor> auditor_;
  std::optional<CpuSensors> cpu_sensors_;
  std::optional<NodeMeter> meter_;
  Observation seen_;
  std::vector<double> steps_;
  double start_ = monotonic_seconds();
  double last_tick_ = start_;
  double resident_bytes_ = 0;
  int pauses_ = 0;
  bool timing_ = false;
  bool touched_timing_ = false;  ///< at any time in this tick
  bool stop_sent_ = false;
};

}  // namespace

Observation supervise(const fs::path& script, const fs::path& events, const fs::path& log,
                      const Watch& watch) {
  Observation seen = Supervisor(script, events, log, watch).run();
  seen.last_words = last_words(log);
  return seen;
}

}  // namespace cnnbench
