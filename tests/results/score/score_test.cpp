#include "results/score/score.hpp"

#include <gtest/gtest.h>

#include "results/folder/results.hpp"
#include "results/statistics/simulation.hpp"

namespace cnnbench {
namespace {

Result repeated(const std::string& model, double rate, std::vector<double> noise) {
  for (double& own : noise) own *= rate;
  Result result{.model = model, .status = Status::kOk, .unit = kImagesPerSecond, .rates = noise};
  set_rate(result, rate_from_repeats(noise));
  return result;
}

TEST(SimulatedScores, TheIntervalCoversTheTruthNineteenTimesInTwenty) {
  constexpr int kTrials = 2000;
  const Weights weights(parse_yaml("{a: 5, b: 2, c: 1}", "weights"));
  const double truth = std::pow(2, 5.0 / 8) * std::pow(0.5, 1.0 / 8);
  std::mt19937_64 random(1);
  for (const int repeats : {3, 5, 10}) {
    const auto run = [&](const char* model, double rate, double spread) {
      // Its values have a mean of 1, and a rate is a geometric mean.
      return repeated(model, rate * std::exp(spread * spread / 2),
                      testing::NoisySteps(random, spread, 0).take(repeats));
    };
    double covered = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const std::array cells{run("a", 10, 0.02), run("b", 20, 0.05), run("c", 30, 0.03),
                             run("a", 20, 0.03), run("b", 20, 0.01), run("c", 15, 0.08)};
      const auto all = each(cells, [](const Result& cell) { return &cell; });
      const std::vector<Entrant> entrants{{"base", {all.begin(), all.begin() + 3}},
                                          {"new", {all.begin() + 3, all.end()}}};
      const Estimate score = *score_systems(entrants, weights, {})[1].value;
      covered += score.low() < truth && truth < score.high() ? 1 : 0;
    }

    EXPECT_NEAR(covered / kTrials, 0.95, 0.02) << repeats;
  }
}

}  // namespace
}  // namespace cnnbench
