#include "engine/ops/common/state.hpp"

#include <cmath>

namespace cnnbench::reference {

double norm_of(const Values& values) {
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (std::size_t i = 0; i < values.size(); ++i) squares += values[i] * values[i];
  return std::sqrt(squares);
}

Values& State::new_gradient(const Call& call, Role role, double factor) {
  const int id = plan.parameter(call.node, role);
  double& size = term_sizes.at(id) = 0;
  for (const int input : call.inputs) size = std::hypot(size, factor * norm_of(buffers[input]));
  return gradients[id] = Values(plan.parameters[id].size);
}

double State::root_mean_square(int buffer) const {
  return norm_of(buffers[buffer]) / std::sqrt(buffers[buffer].size());
}

Values& State::sum_inputs(const Call& call) {
  Values& y = buffers[call.output];
  for (const int input : call.inputs) {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] += buffers[input][i];
  }
  return y;
}

}  // namespace cnnbench::reference
