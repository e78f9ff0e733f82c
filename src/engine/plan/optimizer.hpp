#pragma once

#include "schema/optimizer.hpp"

namespace cnnbench {

// The formulas that use these are in docs/method.md.
constexpr double kRmsPropDecay = 0.9;
constexpr double kRmsPropEpsilon = 1.0;
constexpr double kAdamBeta1 = 0.9;
constexpr double kAdamBeta2 = 0.999;
constexpr double kAdamEpsilon = 1e-8;
constexpr double kRunningAverageDecay = 0.9;

/// How many values the optimizer keeps for each parameter.
constexpr int state_count(Optimizer optimizer) {
  if (optimizer == Optimizer::kSgd) return 0;
  return optimizer == Optimizer::kMomentum ? 1 : 2;
}

}  // namespace cnnbench
