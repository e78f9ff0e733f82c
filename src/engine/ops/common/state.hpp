#pragma once

#include <array>
#include <map>
#include <vector>

#include "engine/plan/plan.hpp"

namespace cnnbench::reference {

using Values = std::vector<double>;

/// What an optimizer keeps for one parameter. It starts empty.
using OptimizerState = std::array<Values, 2>;

/// Applies step number `step`, which counts from 1, to one parameter.
void descend(const Recipe& recipe, std::int64_t step, const Values& gradient, OptimizerState& state,
             Values& values);

struct State {
  Plan plan;
  std::vector<Values> buffers{};
  std::vector<Values> parameters{};
  std::vector<Values> gradients{};
  std::vector<OptimizerState> optimizer_state{};
  /// By node, a ReLU6's output. It has the slopes of the input, and another backend may set it.
  std::map<int, Values> clipped{};
  std::vector<int> labels{};
  std::int64_t steps_done = 0;
  double loss = 0;

  Values& parameter(const Call& call, Role role) {
    return parameters.at(plan.parameter(call.node, role));
  }

  /// A parameter's gradient, set to zero.
  Values& new_gradient(const Call& call, Role role) {
    const int id = plan.parameter(call.node, role);
    return gradients.at(id) = Values(plan.parameters[id].size);
  }

  const Node& node(const Call& call) const { return plan.graph.nodes[call.node]; }
};

// One function for each kind of operation. What they write is zero on entry.
void linear(State& state, const Call& call);
void linear_input_gradient(State& state, const Call& call);
void linear_weight_gradient(State& state, const Call& call);
void max_pool(State& state, const Call& call);
void max_pool_gradient(State& state, const Call& call);
void avg_pool(State& state, const Call& call);
void avg_pool_gradient(State& state, const Call& call);
void norm(State& state, const Call& call);
void norm_gradient(State& state, const Call& call);
void sum(State& state, const Call& call);
void gate(State& state, const Call& call);
void concat(State& state, const Call& call);
void slice(State& state, const Call& call);
void dropout(State& state, const Call& call);
void activation(State& state, const Call& call);
void activation_gradient(State& state, const Call& call);
void multiply(State& state, const Call& call);
void multiply_gradient(State& state, const Call& call);
void layer_scale(State& state, const Call& call);
void layer_scale_gradient(State& state, const Call& call);
void layer_norm(State& state, const Call& call);
void layer_norm_gradient(State& state, const Call& call);
void loss(State& state, const Call& call);
void update(State& state, const Call& call);

}  // namespace cnnbench::reference
