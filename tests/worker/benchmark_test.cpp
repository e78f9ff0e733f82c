#include "worker/benchmark.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "system/fake_root.hpp"

namespace cnnbench::testing {
namespace {

/// The least that a workload must have.
class Copying : public Workload {
 public:
  Facts describe() const override { return {}; }
  Step step() override { return {.seconds = 0.5, .count = 64}; }
  void sum_over_processes(std::span<double> /*values*/) override { ADD_FAILURE(); }
};

class DivergesAtOnce final : public Copying {
  Step step() override { return {.seconds = 0.5, .count = 1, .loss = NAN}; }
};

class Benchmarks : public ::testing::Test {
 protected:
  std::optional<Totals> run(Workload&& workload) {
    const FakeRoot folder;
    EventWriter writer(folder.path() / "events");
    const auto totals =
        run_benchmark({.num_batches = 2, .num_warmup_batches = 1}, workload, writer);
    events_ = EventReader(folder.path() / "events").read_new();
    return totals;
  }

  std::vector<Event> events_;
};

TEST_F(Benchmarks, TimeAWorkloadThatHasNoLoss) {
  const Totals totals = run(Copying()).value();
  EXPECT_EQ(std::tuple(totals.steps, totals.count, totals.seconds), std::tuple(2, 128, 1.0));
  ASSERT_EQ(events_.size(), 5);
  EXPECT_EQ(encode(events_[3]), (Json{{"event", "step"}, {"seconds", 0.5}}));
  EXPECT_EQ(events_[4].event, "timed_end");
}

TEST_F(Benchmarks, EndAtALossThatIsNotFinite) {
  EXPECT_FALSE(run(DivergesAtOnce()));
  EXPECT_EQ(events_.size(), 1);
}

}  // namespace
}  // namespace cnnbench::testing
