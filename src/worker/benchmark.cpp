#include "worker/benchmark.hpp"

#include <cmath>
#include <ctime>

#include "base/units.hpp"
#include "worker/batch_accuracy.hpp"
#include "worker/replay.hpp"
#include "worker/step_groups.hpp"

namespace cnnbench {
namespace {

bool has_diverged(const Step& step) { return step.loss && !std::isfinite(*step.loss); }

class Benchmark {
 public:
  Benchmark(const Job& job, Workload& workload, EventWriter& events, Goal* goal)
      : job_(job), workload_(workload), events_(events), goal_(goal) {}

  std::optional<Totals> run() {
    for (int count = 0; count < job_.num_warmup_batches; ++count) {
      if (!report(step(), {Event::kWarmupStep})) return std::nullopt;
    }
    if (job_.duration_seconds > 0) prepare_replay();
    workload_.begin_timing();
    totals_ = {};
    events_.write(clocks(Event::kTimedBegin));
    start_ = monotonic_seconds();
    while (!is_over()) {
      const Step done = step();
      if (!(job_.duration_seconds > 0 ? add_to_group(done) : report_timed(done)))
        return std::nullopt;
    }
    Event end = clocks(Event::kTimedEnd);
    workload_.end_timing(totals_, end);
    if (goal_ != nullptr) goal_->end_timing(end);
    if (replay_) end.replayed_steps = replay_->replayed_steps();
    events_.write(end);
    return totals_;
  }

 private:
  bool is_over() {
    if (goal_ != nullptr)
      return totals_.steps > 0 &&
             goal_->is_over(job_.num_warmup_batches + totals_.steps, all_seconds_);
    return job_.num_batches == kAutomaticSteps ? told_to_stop_ : totals_.steps >= job_.num_batches;
  }

  void prepare_replay() {
    if (auto start = workload_.checkpoint()) {
      replay_.emplace(std::move(*start));
    } else {
      events_.warn(
          "no step was replayed, which needs synthetic data and a cell that is not hybrid");
    }
  }

  double elapsed() const { return start_ ? monotonic_seconds() - *start_ : 0; }

  /// Ranks share the loss, and rank 0's word on when to stop and when to begin replaying.
  Step step() {
    constexpr double kLongestRound = 10;
    Step done = workload_.step();
    ++totals_.steps;
    totals_.count += done.count;
    totals_.seconds += done.seconds;
    const double loss = done.loss.value_or(0);
    std::array<double, 3> shared{loss / job_.recipe.ranks, 0, 0};
    if (job_.num_batches == kAutomaticSteps && job_.recipe.rank == 0 && start_) {
      const double duration = job_.duration_seconds;
      shared[1] = (duration > 0 ? elapsed() >= duration : events_.told_to_stop()) ? 1 : 0;
      shared[2] = elapsed() >= std::min(kLongestRound, duration / 4) ? 1 : 0;
    }
    if (job_.recipe.ranks > 1) {
      const double start = monotonic_seconds();
      workload_.sum_over_processes(shared);
      const double sharing = monotonic_seconds() - start;
      totals_.sharing_seconds += sharing;
      if (!done.is_shared) done.seconds += sharing;
    }
    all_seconds_ += done.seconds;
    told_to_stop_ = shared[1] > 0;
    if (replay_) replay_->check(loss, shared[2] > 0, elapsed());
    if (done.loss) done.loss = shared[0];
    return done;
  }

  /// These three return whether to go on.
  bool report(const Step& done, Event event) {
    event.seconds = done.seconds;
    event.loss = done.loss;
    events_.write(event);
    return !has_diverged(done);
  }

  bool report_timed(Step done) {
    Event event{Event::kStep};
    const int every = job_.recipe.accuracy_every;
    if (every > 0 && (totals_.steps == 1 || totals_.steps % every == 0)) {
      const double start = monotonic_seconds();
      const BatchAccuracy accuracy =
          accuracy_of_last_step(dynamic_cast<Training&>(workload_), job_.recipe.ranks);
      event.accuracy = accuracy.top_1;
      event.top_5_accuracy = accuracy.top_5;
      // Readers go on meanwhile, so time that was left out would flatter the next step.
      done.seconds += monotonic_seconds() - start;
    }
    return report(done, event);
  }

  bool add_to_group(Step done) {
    if (has_diverged(done))
      return report(done, {.event = Event::kStep, .count = groups_.unreported() + 1});
    const std::optional<double> mean = groups_.add(done.seconds, elapsed());
    if (!mean) return true;
    done.seconds = *mean;
    return report(done, {.event = Event::kStep, .count = groups_.size(), .elapsed = elapsed()});
  }

  Event clocks(const char* kind) {
    return {.event = kind,
            .clock_seconds = monotonic_seconds(),
            .cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
            .affinity = workload_.read_affinity()};
  }

  const Job& job_;
  Workload& workload_;
  EventWriter& events_;
  Goal* goal_;
  std::optional<double> start_;  ///< of the timed steps
  Totals totals_;
  double all_seconds_ = 0;  ///< as reported, and with the warm-up
  bool told_to_stop_ = false;
  std::optional<Replay> replay_;
  StepGroups groups_{job_.group_seconds()};
};

}  // namespace

std::optional<Totals> run_benchmark(const Job& job, Workload& workload, EventWriter& events,
                                    Goal* goal) {
  return Benchmark(job, workload, events, goal).run();
}

}  // namespace cnnbench
