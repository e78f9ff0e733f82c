// docs/method.md quotes the figures that these print.
#include <gtest/gtest.h>

#include <iostream>

#include "results/statistics/ratio.hpp"
#include "results/statistics/simulation.hpp"
#include "results/statistics/stopping.hpp"
#include "run/campaign/batch_search.hpp"

namespace cnnbench::testing {
namespace {

constexpr int kTrials = 2000;

/// One process: 3% of noise on correlated steps, on top of its own level.
std::vector<double> steps_of(std::mt19937_64& random, bool automatic, double level) {
  NoisySteps noise(random, 0.03, 0.6);
  std::vector<double> steps;
  while (automatic ? steps.size() % 10 != 0 || !has_enough_steps(steps, 300) : steps.size() < 20)
    steps.push_back(level * noise.next());
  return steps;
}

struct Tally {
  double called = 0;
  double slower = 0;
  double covered = 0;
};

/// Five repeats a side, there and back. Processes differ by 2%, and the machine drifts by 1% from
/// one to the next.
Tally simulate(double true_ratio, bool automatic) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  Tally tally;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::array<std::vector<double>, 2> rates;
    double drift = 0;
    for (int run = 0; run < 10; ++run) {
      const int side = (run + 1) / 2 % 2;
      drift += 0.01 * normal(random);
      const double level = std::exp(drift + 0.02 * normal(random)) / (side == 1 ? true_ratio : 1);
      rates.at(side).push_back(1 / mean(steps_of(random, automatic, level)));
    }
    const Estimate ratio = paired_ratio(rates[1], rates[0]);
    const Verdict verdict = verdict_of(ratio);
    tally.called += verdict == Verdict::kFaster || verdict == Verdict::kSlower ? 1.0 / kTrials : 0;
    tally.slower += verdict == Verdict::kSlower ? 1.0 / kTrials : 0;
    tally.covered += ratio.low() <= true_ratio && true_ratio <= ratio.high() ? 1.0 / kTrials : 0;
  }
  std::cout << "ratio " << true_ratio << (automatic ? ", auto" : "") << ": called " << tally.called
            << ", covered " << tally.covered << '\n';
  return tally;
}

TEST(Verdicts, AreRarelyFalseAndFindATenthsLoss) {
  for (const bool automatic : {false, true}) {
    const Tally equal = simulate(1, automatic);
    const Tally slower = simulate(0.9, automatic);
    EXPECT_LE(equal.called, 0.06);
    EXPECT_GE(slower.slower, 0.8);
    EXPECT_GE(std::min(equal.covered, slower.covered), 0.92);
  }
}

TEST(Verdicts, StoppingAutomaticallyKeepsACellsIntervalHonest) {
  std::mt19937_64 random(2);
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Estimate rate = rate_from_steps(steps_of(random, true, 1), 1);
    covered += rate.low() <= 1 && 1 <= rate.high() ? 1 : 0;
  }
  std::cout << "covered " << covered << " of " << kTrials << '\n';
  EXPECT_GE(covered, 0.92 * kTrials);
}

TEST(Verdicts, FollowTheInterval) {
  EXPECT_EQ(verdict_of({1.02, 0.002, 30}), Verdict::kSame);
  EXPECT_EQ(verdict_of({1.08, 0.02, 30}), Verdict::kFaster);
  EXPECT_EQ(verdict_of({1.02, 0.05, 30}), Verdict::kInconclusive);
  EXPECT_EQ(verdict_of({3}), Verdict::kInconclusive);
}

TEST(Verdicts, TheMeanOfOneRatioIsThatRatio) {
  for (int step = 1; step < 100; ++step) {
    const Estimate ratio{0.4, 0.001 * step, 2};
    EXPECT_NEAR(geometric_mean(std::array{ratio}).high(), ratio.high(), 1e-9);
  }
}

TEST(BatchSearch, EndsWithinATwentiethOfTheLimit) {
  for (const int limit : {0, 1, 2, 7, 1000}) {
    const int found = find_largest_batch([&](int batch) {
                        return cnnbench::Run{batch <= limit ? Status::kOk : Status::kOutOfMemory};
                      }).largest;
    EXPECT_LE(found, limit);
    EXPECT_GE(found, 0.95 * limit);
  }
}

TEST(Verdicts, CallNothingTheSameThatMayBeATwentiethOff) {
  EXPECT_EQ(verdict_of({1.045, 0.001, 30}), Verdict::kSame);
  EXPECT_EQ(verdict_of({1.05, 0.001, 30}), Verdict::kFaster);
  EXPECT_EQ(verdict_of({0.955, 0.001, 30}), Verdict::kSame);
  EXPECT_EQ(verdict_of({0.95, 0.001, 30}), Verdict::kSlower);
}

TEST(Verdicts, FourRatiosHalveTheErrorOfTheirMean) {
  const Estimate mean = geometric_mean(std::vector(4, Estimate{2, 0.1, 5}));
  EXPECT_NEAR(mean.value, 2, 1e-12);
  EXPECT_NEAR(mean.relative_error, 0.05, 1e-12);
  EXPECT_NEAR(mean.degrees, 20, 1e-9);
}

TEST(Verdicts, AnIntervalMustHaveBeenNarrowSinceTheFirstQuarter) {
  std::vector<double> steps(40, 1.0);
  EXPECT_TRUE(has_enough_steps(steps, 300));
  steps[0] = 1.04;
  EXPECT_LT(rate_from_steps(std::span(steps).first(20), 1).high(), 1.01 * 20 / 20.04);
  EXPECT_FALSE(has_enough_steps(steps, 300));
}

}  // namespace
}  // namespace cnnbench::testing
