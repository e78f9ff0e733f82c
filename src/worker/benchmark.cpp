#include "worker/benchmark.hpp"

#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "worker/barrier_meter.hpp"
#include "worker/description.hpp"

namespace cnnbench {
namespace {

class Benchmark {
 public:
  Benchmark(const Job& job, cpu::CpuSession& session, Communicator* ranks, EventWriter& events)
      : job_(job), session_(session), ranks_(ranks), events_(events) {}

  void run() {
    for (int count = 0; count < job_.num_warmup_batches; ++count) {
      if (!step("warmup_step")) return;
    }
    Profile profile(session_);
    const BarrierMeter meter(session_);
    const double waited = wait_seconds();
    events_.write("timed_begin", checkpoint());
    int steps = 0;
    for (; job_.num_batches == kAutomaticSteps ? !told_to_stop_ : steps < job_.num_batches;
         ++steps) {
      if (!step("step")) return;
      profile.add_step();
    }
    Json end = checkpoint();
    if (const auto share = BarrierMeter::waiting_share()) end["barrier_share"] = *share;
    end["parameters_finite"] = session_.parameters_are_finite();
    end["seconds_by_kind"] = profile.seconds_by_kind();
    if (ranks_ != nullptr) {
      const GradientExchange* exchange = session_.exchange();
      end["communication"] = {
          {"wait_seconds", (wait_seconds() - waited) / steps},
          {"bytes_per_step", exchange != nullptr ? exchange->bytes_per_step() : 0},
          {"weights_checksum", fmt::format("{:016x}", session_.parameters_checksum())}};
    }
    events_.write("timed_end", end);
    if (job_.task == Task::kProfile)
      events_.write("measured", {{"operations", profile.operations()}});
  }

 private:
  /// Returns whether the loss is finite. Ranks share it, and rank 0's word on when to stop.
  bool step(const char* event) {
    const bool listens = job_.num_batches == kAutomaticSteps && job_.recipe.rank == 0;
    const bool stop = listens && events_.told_to_stop();
    const double start = monotonic_seconds();
    std::array<double, 2> shared{session_.step() / job_.recipe.ranks, stop ? 1.0 : 0.0};
    const double computed = monotonic_seconds();
    if (ranks_ != nullptr) ranks_->sum(shared);
    const double end = monotonic_seconds();
    sharing_seconds_ += end - computed;
    told_to_stop_ = shared[1] > 0;
    events_.write(event, {{"seconds", end - start}, {"loss", shared[0]}});
    return std::isfinite(shared[0]);
  }

  double wait_seconds() const {
    return sharing_seconds_ +
           (session_.exchange() != nullptr ? session_.exchange()->wait_seconds() : 0);
  }

  Json checkpoint() {
    return {{"clock_seconds", monotonic_seconds()},
            {"cpu_seconds", static_cast<double>(std::clock()) / CLOCKS_PER_SEC},
            {"affinity", session_.read_affinity()}};
  }

  const Job& job_;
  cpu::CpuSession& session_;
  Communicator* ranks_;
  EventWriter& events_;
  bool told_to_stop_ = false;
  double sharing_seconds_ = 0;
};

}  // namespace

void run_benchmark(const Job& job, cpu::CpuSession& session, Communicator* ranks,
                   EventWriter& events) {
  Benchmark(job, session, ranks, events).run();
}

}  // namespace cnnbench
