#pragma once

#include <cmath>
#include <random>
#include <vector>

namespace cnnbench::testing {

/// Step times with a mean of one second, in which each step resembles the one before.
class NoisySteps {
 public:
  NoisySteps(std::mt19937_64& random, double spread, double correlation)
      : random_(random), spread_(spread), correlation_(correlation), state_(normal_(random)) {}

  double next() {
    state_ = correlation_ * state_ + std::sqrt(1 - correlation_ * correlation_) * normal_(random_);
    return std::exp(spread_ * state_ - spread_ * spread_ / 2);
  }

  std::vector<double> take(int count) {
    std::vector<double> steps(count);
    for (double& step : steps) step = next();
    return steps;
  }

 private:
  std::mt19937_64& random_;
  std::normal_distribution<double> normal_;
  double spread_;
  double correlation_;
  double state_;
};

}  // namespace cnnbench::testing
