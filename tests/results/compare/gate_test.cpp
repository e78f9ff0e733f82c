// docs/toolchains.md quotes the figures that these print.
#include "results/compare/gate.hpp"

#include <gtest/gtest.h>

#include <iostream>
#include <random>

#include "results/statistics/slowdown.hpp"

namespace cnnbench::testing {
namespace {

struct Nights {
  int cells;
  int repeats;
  double noise;  ///< between processes
};

/// The share of 1,000 comparisons that fail, if one cell has changed by `ratio` and the rest have
/// not. Each night has a level of its own, 1% from the usual, which all its runs share.
double share_that_fail(const Nights& nights, double ratio) {
  constexpr int kComparisons = 1000;
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> rates(nights.repeats);
  const auto measure = [&](double level) {
    for (double& rate : rates) rate = level * std::exp(nights.noise * normal(random));
    return rate_from_repeats(rates);
  };
  int failed = 0;
  for (int comparison = 0; comparison < kComparisons; ++comparison) {
    const double before = std::exp(0.01 * normal(random));
    const double after = std::exp(0.01 * normal(random));
    bool fails = false;
    // Only the changed cell counts as a find.
    for (int cell = 0; cell < (ratio == 1 ? nights.cells : 1); ++cell) {
      const Estimate base = measure(before);
      const Pair pair{nullptr,
                      nullptr,
                      "",
                      "",
                      "",
                      ratio_of(measure(after * ratio), base),
                      nights.repeats == 1};
      const Regression found = find_regression(pair, nights.cells);
      fails = fails || found == Regression::kBeyondNoise || found == Regression::kWideGap;
    }
    failed += fails ? 1 : 0;
  }
  const double share = static_cast<double>(failed) / kComparisons;
  std::cout << fmt::format("{} cells, {} repeats, noise {}, ratio {}: {:.1f}% fail\n", nights.cells,
                           nights.repeats, nights.noise, ratio, 100 * share);
  return share;
}

TEST(Verdicts, AreRarelyFalseAndFindRegressionsAmongManyCells) {
  struct Row {
    Nights nights;
    double most_false;
    std::array<double, 3> least_found;  ///< of a loss of 10%, 30% and 50%
  };
  for (const Row& row :
       {Row{{1, 5, 0.02}, 0.01, {0.85, 0.99, 0.99}}, Row{{10, 5, 0.02}, 0.01, {0.55, 0.99, 0.99}},
        Row{{200, 10, 0.02}, 0.01, {0.7, 0.99, 0.99}},
        Row{{200, 5, 0.02}, 0.01, {0.15, 0.99, 0.99}}, Row{{200, 2, 0.02}, 0.01, {0, 0.95, 0.99}},
        Row{{200, 1, 0.02}, 0.01, {0, 0.99, 0.99}}, Row{{200, 5, 0.05}, 0.01, {0, 0.95, 0.99}},
        Row{{200, 1, 0.05}, 0.2, {0, 0.95, 0.98}}, Row{{200, 5, 0.1}, 0.02, {0, 0.2, 0.98}}}) {
    EXPECT_LE(share_that_fail(row.nights, 1), row.most_false);
    for (std::size_t i = 0; const double ratio : {0.9, 0.7, 0.5})
      EXPECT_GE(share_that_fail(row.nights, ratio), row.least_found.at(i++));
  }
}

TEST(Slowdown, TailsAreThoseOfStudentsTables) {
  for (const auto& [degrees, t] :
       {std::pair{1, 636.619}, {2, 31.599}, {3, 12.924}, {8, 5.041}, {9, 4.781}, {120, 3.373}}) {
    EXPECT_NEAR(student_upper_tail(t, degrees), 0.0005, 2e-6) << degrees;
    EXPECT_NEAR(student_upper_tail(student_t95(degrees), degrees), 0.025, 1e-4) << degrees;
  }
}

TEST(Slowdown, MorePairsNeedMoreEvidence) {
  EXPECT_TRUE(is_slower_beyond_noise({0.9, 0.02, 8}, 1));
  EXPECT_FALSE(is_slower_beyond_noise({0.9, 0.02, 8}, 200));
  EXPECT_TRUE(is_slower_beyond_noise({0.9, 0, 1}, 200));
  EXPECT_FALSE(is_slower_beyond_noise({0.96, 0, 8}, 1));
}

}  // namespace
}  // namespace cnnbench::testing
