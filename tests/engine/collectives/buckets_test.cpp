#include "engine/collectives/buckets.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <utility>

namespace cnnbench::testing {
namespace {

/// One of three ranks, with 100 gradients of two bytes. It notes what is started on them.
class Buckets : public ::testing::Test, public Communicator {
 protected:
  int rank() const override { return 0; }
  int ranks() const override { return 3; }
  void start_all_reduce(ArrayView values) override { note("all", values); }
  void start_reduce(int root, ArrayView values) override {
    note(fmt::format("to {}", root), values);
  }
  void start_broadcast(int root, ArrayView values) override {
    note(fmt::format("from {}", root), values);
  }
  void group(const std::function<void()>& starts) override { starts(); }
  void finish() override { ADD_FAILURE() << "buckets must not wait"; }
  void sum(std::span<double> /*values*/) override { finish(); }

  void note(const std::string& what, ArrayView values) {
    const auto begin = static_cast<std::int16_t*>(values.data) - memory_.data();
    started_ += fmt::format("{} {}-{}; ", what, begin, begin + values.size);
  }
  std::string started() { return std::exchange(started_, ""); }

  std::array<std::int16_t, 100> memory_{};
  ArrayView gradients_{memory_.data(), 100, DataType::kHalf};
  std::string started_;
};

TEST_F(Buckets, AreSummedOnceInEachStepAsSoonAsTheyAreFull) {
  GradientBuckets buckets(*this, gradients_, false, {.largest = 32, .grain = 8});
  for (int step = 0; step < 2; ++step) {
    EXPECT_FALSE(buckets.is_due(31));
    buckets.start_due_sums(64);
    buckets.start_due_sums(95);
    EXPECT_EQ(started(), "all 0-32; all 32-64; ");
    buckets.start_remaining_sums();
    EXPECT_EQ(started(), "all 64-96; all 96-100; ");
  }
  EXPECT_EQ(buckets.bytes_per_step(), 200);
}

TEST_F(Buckets, ShrinkSoThatEachRankOwnsOne) {
  GradientBuckets buckets(*this, gradients_, true, {.largest = 1024, .grain = 8});
  buckets.start_remaining_sums();
  EXPECT_EQ(started(), "to 0 0-40; to 1 40-80; to 2 80-100; ");
  buckets.start_broadcasts(gradients_);
  EXPECT_EQ(started(), "from 0 0-40; from 1 40-80; from 2 80-100; ");
  EXPECT_EQ(buckets.bytes_per_step(), 400);
}

}  // namespace
}  // namespace cnnbench::testing
