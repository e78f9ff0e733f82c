#include "results/statistics/change_points.hpp"

#include <gmock/gmock.h>

#include "results/statistics/simulation.hpp"

namespace cnnbench {
namespace {

/// Rates near 100 with 2% noise, which are `ratio` times that from the index `at` on.
std::vector<double> nights(std::mt19937_64& random, int count, int at, double ratio) {
  std::vector<double> rates = testing::NoisySteps(random, 0.02, 0).take(count);
  for (int i = 0; i < count; ++i) rates[i] *= i < at ? 100 : 100 * ratio;
  return rates;
}

void add_outlier(std::mt19937_64& random, std::vector<double>& rates) {
  rates[random() % rates.size()] *= std::uniform_real_distribution(0.7, 0.9)(random);
}

std::vector<std::size_t> places(const Levels& found) {
  return each(found.changes, &ChangePoint::index);
}

TEST(SimulatedHistories, AFallOfFivePercentIsFoundWithinARunOfItsPlace) {
  constexpr int kSeries = 4000;
  std::mt19937_64 random(1);
  double found = 0;
  double covered = 0;
  for (int series = 0; series < kSeries; ++series) {
    const int at = 10 + series % 41;
    std::vector<double> rates = nights(random, 60, at, 0.95);
    add_outlier(random, rates);
    for (const auto& [index, ratio, chance] : find_levels(rates).changes) {
      if (std::abs(static_cast<int>(index) - at) > 1) continue;
      ++found;
      covered += ratio.low() < 0.95 && 0.95 < ratio.high() ? 1 : 0;
    }
  }
  EXPECT_GE(found / kSeries, 0.95);
  EXPECT_NEAR(covered / found, 0.95, 0.02);
}

TEST(SimulatedHistories, AFlatSeriesOfAnyLengthRarelyHasAChange) {
  constexpr int kSeries = 1000;
  std::mt19937_64 random(2);
  for (const int count : {4, 6, 12, 60}) {
    double changed = 0;
    for (int series = 0; series < kSeries; ++series) {
      std::vector<double> rates = nights(random, count, 0, 1);
      if (series % 2 == 0) add_outlier(random, rates);
      changed += find_levels(rates).changes.empty() ? 0 : 1;
    }
    EXPECT_LE(changed / kSeries, 0.025) << count;
  }
}

TEST(ChangePoints, OneOddRunIsAnOutlierWhereverItIsAndTwoAtTheEndAreAChange) {
  std::mt19937_64 random(3);
  for (const std::size_t odd : {0, 1, 15, 28, 29}) {
    std::vector<double> rates = nights(random, 30, 0, 1);
    const double noise = std::sqrt(variance(rates)) / 100;
    rates[odd] /= 2;
    const Levels found = find_levels(rates);
    EXPECT_TRUE(found.changes.empty()) << odd;
    EXPECT_TRUE(found.outliers[odd]) << odd;
    EXPECT_NEAR(found.noise, noise, 0.003);
    EXPECT_NEAR(found.levels.at(0).value, 100, 1.5);
  }
  EXPECT_THAT(places(find_levels(nights(random, 30, 28, 0.7))), ::testing::ElementsAre(28));
}

TEST(ChangePoints, SeveralAreFoundEvenWithoutNoise) {
  const std::vector<double> rates{10, 10, 10, 10, 8, 8, 8, 12, 12, 12, 12.05, 12.05, 12.05};
  const Levels found = find_levels(rates);
  ASSERT_THAT(places(found), ::testing::ElementsAre(4, 7));
  EXPECT_NEAR(found.changes[0].ratio.value, 0.8, 1e-9);
}

TEST(ChangePoints, AKnownCauseSettlesAPlaceThatTheRatesLeaveOpen) {
  std::mt19937_64 random(4);
  std::vector<double> rates = nights(random, 40, 20, 0.8);
  rates[20] = 89.4;
  for (const std::size_t cause : {20, 21}) {
    EXPECT_THAT(
        places(find_levels(rates, [&](std::size_t at) { return at == cause || at == 25 ? 2 : 1; })),
        ::testing::ElementsAre(cause));
  }
}

TEST(ChangePoints, AnySeriesGivesOrderedChangesInsideIt) {
  std::mt19937_64 random(5);
  for (int series = 0; series < 1000; ++series) {
    std::vector<double> rates(random() % 14);
    for (double& rate : rates)
      rate = std::pow(10, random() % 3) * (1 + 0.01 * static_cast<double>(random() % 3));
    const Levels found = find_levels(rates);
    std::size_t last = 0;
    for (const ChangePoint& change : found.changes) {
      ASSERT_GT(change.index, last);
      ASSERT_LT(last = change.index, rates.size());
      ASSERT_TRUE(std::isfinite(change.ratio.low()));
    }
    ASSERT_EQ(found.levels.size(), rates.empty() ? 0 : found.changes.size() + 1);
  }
}

}  // namespace
}  // namespace cnnbench
