#include "worker/benchmark.hpp"

#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "base/units.hpp"

namespace cnnbench {
namespace {

class Benchmark {
 public:
  Benchmark(const Job& job, Trainer& trainer, EventWriter& events)
      : job_(job), trainer_(trainer), events_(events) {}

  void run() {
    for (int count = 0; count < job_.num_warmup_batches; ++count) {
      if (!step("warmup_step")) return;
    }
    trainer_.begin_timing();
    sharing_seconds_ = 0;
    events_.write("timed_begin", checkpoint());
    int steps = 0;
    for (; job_.num_batches == kAutomaticSteps ? !told_to_stop_ : steps < job_.num_batches;
         ++steps) {
      if (!step("step")) return;
    }
    Json end = checkpoint();
    end.update(trainer_.end_timing());
    if (end.contains("communication")) {
      Json& waited = end["communication"]["wait_seconds"];
      waited = waited.get<double>() + sharing_seconds_ / steps;
    }
    if (const int skipped = end.value("skipped_steps", 0); skipped > 0) {
      events_.write(
          "warning",
          {{"text",
            fmt::format(
                "fp16 overflowed in {} of the {} timed steps, which therefore made no update",
                skipped, steps)}});
    }
    events_.write("timed_end", end);
    if (job_.task == Task::kProfile)
      events_.write("measured", {{"operations", trainer_.profile()}});
  }

 private:
  /// Returns whether the loss is finite. Ranks share it, and rank 0's word on when to stop.
  bool step(const char* event) {
    const bool listens = job_.num_batches == kAutomaticSteps && job_.recipe.rank == 0;
    const bool stop = listens && events_.told_to_stop();
    auto [loss, seconds] = trainer_.step();
    std::array<double, 2> shared{loss / job_.recipe.ranks, stop ? 1.0 : 0.0};
    if (job_.recipe.ranks > 1) {
      const double start = monotonic_seconds();
      trainer_.sum_over_processes(shared);
      const double sharing = monotonic_seconds() - start;
      sharing_seconds_ += sharing;
      seconds += sharing;
    }
    told_to_stop_ = shared[1] > 0;
    events_.write(event, {{"seconds", seconds}, {"loss", shared[0]}});
    return std::isfinite(shared[0]);
  }

  Json checkpoint() {
    return {{"clock_seconds", monotonic_seconds()},
            {"cpu_seconds", static_cast<double>(std::clock()) / CLOCKS_PER_SEC},
            {"affinity", trainer_.read_affinity()}};
  }

  const Job& job_;
  Trainer& trainer_;
  EventWriter& events_;
  bool told_to_stop_ = false;
  double sharing_seconds_ = 0;
};

}  // namespace

void run_benchmark(const Job& job, Trainer& trainer, EventWriter& events) {
  Benchmark(job, trainer, events).run();
}

}  // namespace cnnbench
