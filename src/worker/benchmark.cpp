#include "worker/benchmark.hpp"

#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "worker/replay.hpp"

namespace cnnbench {
namespace {

class Benchmark {
 public:
  Benchmark(const Job& job, Trainer& trainer, EventWriter& events)
      : job_(job), trainer_(trainer), events_(events) {}

  void run() {
    for (int count = 0; count < job_.num_warmup_batches; ++count) {
      if (!report("warmup_step", step())) return;
    }
    if (job_.duration_seconds > 0) prepare_replay();
    trainer_.begin_timing();
    sharing_seconds_ = 0;
    events_.write("timed_begin", clocks());
    start_ = monotonic_seconds();
    while (job_.num_batches == kAutomaticSteps ? !told_to_stop_ : steps_ < job_.num_batches) {
      ++steps_;
      const Trainer::Step done = step();
      if (!(job_.duration_seconds > 0 ? add_to_group(done) : report("step", done))) return;
    }
    finish();
  }

 private:
  void prepare_replay() {
    if (auto start = trainer_.checkpoint()) {
      replay_.emplace(std::move(*start));
    } else {
      events_.write(
          "warning",
          {{"text",
            "no step was replayed, which needs synthetic data and a cell that is not hybrid"}});
    }
  }

  double elapsed() const { return start_ ? monotonic_seconds() - *start_ : 0; }

  /// Ranks share the loss, and rank 0's word on when to stop and when to begin replaying.
  Trainer::Step step() {
    constexpr double kLongestRound = 10;
    auto [loss, seconds] = trainer_.step();
    std::array<double, 3> shared{loss / job_.recipe.ranks, 0, 0};
    if (job_.num_batches == kAutomaticSteps && job_.recipe.rank == 0 && start_) {
      const double duration = job_.duration_seconds;
      shared[1] = (duration > 0 ? elapsed() >= duration : events_.told_to_stop()) ? 1 : 0;
      shared[2] = elapsed() >= std::min(kLongestRound, duration / 4) ? 1 : 0;
    }
    if (job_.recipe.ranks > 1) {
      const double start = monotonic_seconds();
      trainer_.sum_over_processes(shared);
      const double sharing = monotonic_seconds() - start;
      sharing_seconds_ += sharing;
      seconds += sharing;
    }
    told_to_stop_ = shared[1] > 0;
    if (replay_) replay_->check(loss, shared[2] > 0, elapsed());
    return {shared[0], seconds};
  }

  /// Returns whether the loss is finite.
  bool report(const char* event, const Trainer::Step& done, Json fields = Json::object()) {
    fields["seconds"] = done.seconds;
    if (job_.recipe.mode != Mode::kInput) fields["loss"] = done.loss;
    events_.write(event, fields);
    return std::isfinite(done.loss);
  }

  /// A burn-in reports the means of groups of steps, which all have the size of the first.
  bool add_to_group(const Trainer::Step& done) {
    group_seconds_ += done.seconds;
    if (group_size_ == 0 && elapsed() >= job_.group_seconds()) group_size_ = steps_;
    if (!std::isfinite(done.loss)) return report("step", done, {{"count", steps_ - reported_}});
    if (steps_ != reported_ + group_size_) return true;
    reported_ = steps_;
    return report("step",
                  {done.loss, std::exchange(group_seconds_, 0) / static_cast<double>(group_size_)},
                  {{"count", group_size_}, {"elapsed", elapsed()}});
  }

  void finish() {
    Json end = clocks();
    end.update(trainer_.end_timing());
    if (end.contains("communication")) {
      Json& waited = end["communication"]["wait_seconds"];
      waited = waited.get<double>() + sharing_seconds_ / static_cast<double>(steps_);
    }
    if (replay_) end["replayed_steps"] = replay_->replayed_steps();
    if (const int skipped = end.value("skipped_steps", 0); skipped > 0) {
      const std::string text =
          fmt::format("fp16 overflowed in {} of the {} timed steps, which therefore made no update",
                      skipped, steps_);
      events_.write("warning", {{"text", text}});
    }
    events_.write("timed_end", end);
    if (job_.task == Task::kProfile)
      events_.write("measured", {{"operations", trainer_.profile()}});
  }

  Json clocks() {
    return {{"clock_seconds", monotonic_seconds()},
            {"cpu_seconds", static_cast<double>(std::clock()) / CLOCKS_PER_SEC},
            {"affinity", trainer_.read_affinity()}};
  }

  const Job& job_;
  Trainer& trainer_;
  EventWriter& events_;
  std::optional<double> start_;  ///< of the timed steps
  std::int64_t steps_ = 0;
  bool told_to_stop_ = false;
  double sharing_seconds_ = 0;
  std::optional<Replay> replay_;
  std::int64_t group_size_ = 0;
  std::int64_t reported_ = 0;
  double group_seconds_ = 0;
};

}  // namespace

void run_benchmark(const Job& job, Trainer& trainer, EventWriter& events) {
  Benchmark(job, trainer, events).run();
}

}  // namespace cnnbench
