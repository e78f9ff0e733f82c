#include <gmock/gmock.h>

#include <barrier>
#include <thread>

#include "worker/workloads/probes/probes.hpp"

namespace cnnbench {
namespace {

constexpr int kWiredRanks = 33;

/// What the ranks share. Messages take made-up times, and only sums wait for the others.
struct Wires {
  std::barrier<> barrier{kWiredRanks};
  std::mutex mutex;
  std::vector<double> total;
  int sums = 0;
};

class WiredRank final : public Fabric, Communicator {
 public:
  WiredRank(Wires& wires, int rank) : wires_(wires), rank_(rank) {}

  Communicator& ranks() override { return *this; }

  // One pair is slow, and another only the first time, as if it had shared its route.
  double time_round_trips(int partner, std::int64_t bytes, int times) override {
    const bool crowded = rank_ == 4 && partner == 9 && bytes > 8 && messages_++ < 4;
    const bool slow = crowded || (rank_ == 2 && partner == 30);
    return 2 * times * (1e-6 + (slow ? 4e-9 : 1e-9) * static_cast<double>(bytes - 8));
  }

  void sum(std::span<double> values) override {
    if (rank_ == 0) {
      wires_.total.assign(values.size(), 0);
      ++wires_.sums;
    }
    wires_.barrier.arrive_and_wait();
    {
      const std::lock_guard lock(wires_.mutex);
      std::ranges::transform(values, wires_.total, wires_.total.begin(), std::plus());
    }
    wires_.barrier.arrive_and_wait();
    std::ranges::copy(wires_.total, values.begin());
    wires_.barrier.arrive_and_wait();
  }

 private:
  int rank() const override { return rank_; }
  int ranks() const override { return kWiredRanks; }
  void start_all_reduce(ArrayView /*values*/) override {}
  void start_reduce(int /*root*/, ArrayView /*values*/) override {}
  void start_broadcast(int /*root*/, ArrayView /*values*/) override {}
  void group(const std::function<void()>& /*starts*/) override {}
  void finish() override {}
  void allocate(std::int64_t /*bytes*/) override {}
  void write_sent(std::int64_t /*offset*/, std::span<const float> /*values*/) override {}
  void read_received(std::int64_t /*offset*/, std::span<float> /*values*/) override {}
  void clear_received(std::int64_t /*bytes*/) override {}
  double time_all_reduce(std::int64_t /*bytes*/, int /*times*/) override { return 0; }

  Wires& wires_;
  int rank_;
  int messages_ = 0;
};

TEST(LinksProbe, TimesASlowPairAgainAndKeepsOnlyWhatStaysSlow) {
  Wires wires;
  Event end;
  std::vector<double> steps;
  std::vector<std::thread> threads;
  threads.reserve(kWiredRanks);
  for (int rank = 0; rank < kWiredRanks; ++rank) {
    threads.emplace_back([&, rank] {
      const auto links = make_links(std::make_unique<WiredRank>(wires, rank), 100'000'000, {});
      Event own;
      for (int round = 0; round < kWiredRanks; ++round) {
        const double seconds = links->step().seconds;
        if (rank == 0) steps.push_back(seconds);
      }
      links->end_timing({}, rank == 0 ? end : own);
    });
  }
  for (std::thread& thread : threads) thread.join();
  const LinkMatrix& matrix = end.probe.value().links.value();
  ASSERT_EQ(matrix.a.size(), 33U * 32 / 2);
  for (std::size_t pair = 0; pair < matrix.a.size(); ++pair) {
    EXPECT_EQ(matrix.gb_per_second[pair], matrix.a[pair] == 2 && matrix.b[pair] == 30 ? 0.25 : 1);
    EXPECT_EQ(matrix.latency_us[pair], 1);
  }
  EXPECT_NEAR(std::ranges::min(steps), 0.1, 1e-5);
  EXPECT_LE(wires.sums, kWiredRanks + 7);
}

}  // namespace
}  // namespace cnnbench
