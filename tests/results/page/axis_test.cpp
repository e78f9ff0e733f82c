#include "results/page/chart/axis.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/dates.hpp"
#include "base/fold.hpp"
#include "base/text.hpp"

namespace cnnbench::page {
namespace {

std::string ticks(Axis::Kind kind, double least, double most, int steps) {
  return join(
      each(Axis(kind, least, most, steps).ticks, [](const auto& tick) { return tick.second; }),
      ", ");
}

TEST(Axis, TicksAreRound) {
  using enum Axis::Kind;
  EXPECT_EQ(ticks(kNumbers, 0, 12.64, 4), "0, 5, 10, 15");
  EXPECT_EQ(ticks(kNumbers, 0.93, 1.01, 5), "0.92, 0.94, 0.96, 0.98, 1.00, 1.02");
  EXPECT_EQ(ticks(kNumbers, 0, 36120, 4), "0, 10k, 20k, 30k, 40k");
  EXPECT_EQ(ticks(kCounts, 1, 2, 10), "1, 2");
  EXPECT_EQ(ticks(kBytes, 3, 30, 4), "1 KiB, 1 MiB, 1 GiB");
  EXPECT_EQ(ticks(kDays, *days_since_1970("2025-11-20"), *days_since_1970("2026-07-09"), 3),
            "Jan 2026, Apr 2026, Jul 2026");
}

TEST(Axis, CoversAnyValuesWithAFewTicks) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const double least = std::pow(10, std::uniform_real_distribution(-4.0, 8.0)(random));
    const double most =
        least *
        (trial % 10 == 0 ? 1 : 1 + std::pow(10, std::uniform_real_distribution(-8.0, 3.0)(random)));
    const Axis axis(Axis::Kind::kNumbers, least, most, 6);
    ASSERT_GE(axis.share(least), -1e-6);
    ASSERT_LE(axis.share(most), 1 + 1e-6);
    ASSERT_LE(axis.ticks.size(), 8);
    ASSERT_NE(axis.ticks.at(0).second, axis.ticks.at(1).second) << least << " " << most;
  }
}

}  // namespace
}  // namespace cnnbench::page
