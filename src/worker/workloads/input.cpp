
#include "base/units.hpp"
#include "engine/collectives/communicator.hpp"
#include "worker/workloads/catalogue.hpp"
#include "worker/workloads/description.hpp"
#include "worker/workloads/feed.hpp"

namespace cnnbench {
namespace {

/// For `mode: input`: a step takes a batch and drops it.
class InputReading final : public Workload {
 public:
  explicit InputReading(const Job& job)
      : ranks_(join_ranks(job.recipe.rank, job.recipe.ranks)), feed_(job) {
    feed_.start(1);
  }

  Facts describe() const override { return describe_engine({}, {}); }

  // The readers work between steps too, so that time counts.
  Step step() override {
    const std::int64_t images = std::ssize(feed_.pipeline(0).take().labels);
    feed_.pipeline(0).release();
    const double start = std::exchange(last_end_, monotonic_seconds());
    return {last_end_ - start, images};
  }

  void sum_over_processes(std::span<double> values) override {
    const double start = monotonic_seconds();
    ranks_->sum(values);
    last_end_ += monotonic_seconds() - start;  // which the caller counts
  }

  void begin_timing() override { feed_.begin_timing(); }
  void end_timing(const Totals& totals, Event& end) override {
    end.input = feed_.end_timing(totals);
  }

 private:
  std::unique_ptr<Communicator> ranks_;
  Feed feed_;
  double last_end_ = monotonic_seconds();
};

}  // namespace

std::unique_ptr<Workload> prepare_input(const Job& job) {
  return std::make_unique<InputReading>(job);
}

}  // namespace cnnbench
