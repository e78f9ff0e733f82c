#include "results/statistics/statistics.hpp"

#include <gtest/gtest.h>

#include "results/statistics/simulation.hpp"

namespace cnnbench::testing {
namespace {

TEST(Statistics, StudentsQuantilesMatchThePrintedTable) {
  for (const auto& [degrees, quantile] :
       {std::pair{1, 12.706}, {5, 2.571}, {6, 2.447}, {30, 2.042}}) {
    EXPECT_NEAR(student_t95(degrees), quantile, 1e-3);
  }
}

TEST(Statistics, TheRateIsImagesOverTotalTime) {
  EXPECT_DOUBLE_EQ(rate_from_steps(std::vector{1.0, 3.0}, 32).value, 16);
  EXPECT_FALSE(rate_from_steps(std::vector{1.0}, 32).has_interval());
  EXPECT_DOUBLE_EQ(rate_from_repeats(std::vector{2.0, 8.0}).value, 4);
}

TEST(Statistics, IntervalsCoverTheTruthWhenStepsAreCorrelated) {
  std::mt19937_64 random(1);
  for (const auto& [count, correlation] : {std::pair{3, 0.0}, {20, 0.5}, {100, 0.0}, {100, 0.8}}) {
    int covered = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      const Estimate rate = rate_from_steps(NoisySteps(random, 0.05, correlation).take(count), 1);
      covered += rate.low() <= 1 && 1 <= rate.high() ? 1 : 0;
    }
    EXPECT_GE(covered, 1840) << count << " steps, correlation " << correlation;
    EXPECT_LE(covered, 1950) << count << " steps, correlation " << correlation;
  }
}

TEST(Statistics, GiveTheValuesWorkedByHand) {
  EXPECT_DOUBLE_EQ(median({4, 1, 10, 2}), 3);
  EXPECT_DOUBLE_EQ(median({4, 1, 10}), 4);
  EXPECT_DOUBLE_EQ(variance(std::vector{1.0, 2.0, 6.0}), 7);
  // With as many terms as degrees of freedom, this is the plain standard error.
  const Estimate rate = rate_from_steps(std::vector{1.0, 2.0, 6.0}, 1);
  EXPECT_NEAR(rate.relative_error, std::sqrt(7.0 / 3) / 3, 1e-12);
  EXPECT_EQ(rate.degrees, 2);
}

}  // namespace
}  // namespace cnnbench::testing
