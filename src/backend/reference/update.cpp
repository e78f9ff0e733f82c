#include <cmath>

#include "backend/reference/state.hpp"

namespace cnnbench::reference {
namespace {

/// How far one parameter falls. `first` and `second` are the optimizer's values for it.
double descent(const Recipe& recipe, double step, double gradient, double& first, double& second) {
  switch (recipe.optimizer) {
    case Optimizer::kMomentum:
      first = recipe.momentum * first + gradient;
      return recipe.learning_rate * (gradient + recipe.momentum * first);
    case Optimizer::kRmsProp:
      second = std::lerp(gradient * gradient, second, kRmsPropDecay);
      first = recipe.momentum * first + gradient / std::sqrt(second + kRmsPropEpsilon);
      return recipe.learning_rate * first;
    case Optimizer::kAdam:
      first = std::lerp(gradient, first, kAdamBeta1);
      second = std::lerp(gradient * gradient, second, kAdamBeta2);
      return recipe.learning_rate * first / (1 - std::pow(kAdamBeta1, step)) /
             (std::sqrt(second / (1 - std::pow(kAdamBeta2, step))) + kAdamEpsilon);
    default:
      return recipe.learning_rate * gradient;
  }
}

}  // namespace

void update(State& state, const Operation& /*op*/) {
  const Recipe& recipe = state.plan.recipe;
  const auto step = static_cast<double>(state.steps_done + 1);
  const bool stateful = state_count(recipe.optimizer) > 0;
  for (std::size_t id = 0; id < state.parameters.size(); ++id) {
    if (!state.plan.parameters[id].trainable()) continue;
    Values& values = state.parameters[id];
    auto& [first, second] = state.optimizer_state[id];
    first.resize(stateful ? values.size() : 1);
    second.resize(first.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double gradient = state.gradients[id][i] + recipe.weight_decay * values[i];
      const std::size_t slot = stateful ? i : 0;
      values[i] -= descent(recipe, step, gradient, first[slot], second[slot]);
    }
  }
}

}  // namespace cnnbench::reference
