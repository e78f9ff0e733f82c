// Activations, and the scalings and layer norm of EfficientNet and ConvNeXt.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "engine/ops/common/state.hpp"

namespace cnnbench::reference {
namespace {

struct Point {
  double value;
  double slope;
};

Point on_activation(Activation activation, double x) {
  if (activation == Activation::kRelu6)
    return {std::clamp(x, 0.0, 6.0), x > 0 && x < 6 ? 1.0 : 0.0};
  const double logistic = 1 / (1 + std::exp(-x));
  if (activation == Activation::kSigmoid) return {logistic, logistic * (1 - logistic)};
  if (activation == Activation::kSilu)
    return {x * logistic, logistic + x * logistic * (1 - logistic)};
  const double below = std::erfc(-x / std::numbers::sqrt2) / 2;
  return {x * below, below + x * std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi)};
}

/// For each value of a buffer, the position of its image and channel.
auto factor_positions(const State& state, int buffer) {
  const Shape shape = state.plan.shape(buffer);
  return [shape](std::int64_t i) { return i / shape.size() * shape.channels + i % shape.channels; };
}

/// Normalises one pixel's channels, and returns the inverse of their deviation.
double standardise(std::span<double> values, double epsilon) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  double variance = 0;
  for (const double value : values) mean += value / count;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  const double inverse = 1 / std::sqrt(variance + epsilon);
  for (double& value : values) value = (value - mean) * inverse;
  return inverse;
}

}  // namespace

void activation(State& state, const Call& call) {
  const Values& x = state.buffers[call.inputs[0]];
  Values& y = state.buffers[call.output];
#pragma omp parallel for
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = on_activation(call.activation, x[i]).value;
}

void activation_gradient(State& state, const Call& call) {
  const auto clipped = state.clipped.find(call.node);
  const Values& x =
      clipped != state.clipped.end() ? clipped->second : state.buffers[call.saved_input];
  const Values& dy = state.buffers[call.inputs[0]];
  Values& dx = state.buffers[call.output];
#pragma omp parallel for
  for (std::size_t i = 0; i < dx.size(); ++i)
    dx[i] = dy[i] * on_activation(call.activation, x[i]).slope;
}

void multiply(State& state, const Call& call) {
  const auto position = factor_positions(state, call.output);
  Values& y = state.buffers[call.output];
  for (std::int64_t i = 0; i < std::ssize(y); ++i)
    y[i] = state.buffers[call.inputs[0]][i] * state.buffers[call.inputs[1]][position(i)];
}

void multiply_gradient(State& state, const Call& call) {
  const auto position = factor_positions(state, call.output);
  const Values& dy = state.buffers[call.inputs[0]];
  for (std::int64_t i = 0; i < std::ssize(dy); ++i) {
    state.buffers[call.output][i] = dy[i] * state.buffers[call.saved_output][position(i)];
    state.buffers[call.side][position(i)] += dy[i] * state.buffers[call.saved_input][i];
  }
}

void layer_scale(State& state, const Call& call) {
  const Values& scale = state.parameter(call, Role::kScale);
  Values& y = state.buffers[call.output];
  for (std::size_t i = 0; i < y.size(); ++i)
    y[i] = state.buffers[call.inputs[0]][i] * scale[i % scale.size()];
}

void layer_scale_gradient(State& state, const Call& call) {
  layer_scale(state, call);
  const Values& dy = state.buffers[call.inputs[0]];
  Values& sums = state.new_gradient(call, Role::kScale);
  for (std::size_t i = 0; i < dy.size(); ++i)
    sums[i % sums.size()] += dy[i] * state.buffers[call.saved_input][i];
}

void layer_norm(State& state, const Call& call) {
  const Values& scale = state.parameter(call, Role::kScale);
  const Values& shift = state.parameter(call, Role::kBias);
  Values& y = state.buffers[call.output] = state.buffers[call.inputs[0]];
  for (std::size_t row = 0; row < y.size(); row += scale.size()) {
    standardise({&y[row], scale.size()}, state.node(call).epsilon);
    for (std::size_t c = 0; c < scale.size(); ++c) y[row + c] = y[row + c] * scale[c] + shift[c];
  }
}

void layer_norm_gradient(State& state, const Call& call) {
  const Values& scale = state.parameter(call, Role::kScale);
  const Values& dy = state.buffers[call.inputs[0]];
  Values x = state.buffers[call.saved_input];
  Values& of_scale = state.new_gradient(call, Role::kScale);
  Values& of_shift = state.new_gradient(call, Role::kBias);
  const auto count = static_cast<double>(scale.size());
  for (std::size_t row = 0; row < x.size(); row += scale.size()) {
    const double inverse = standardise({&x[row], scale.size()}, state.node(call).epsilon);
    double mean = 0;
    double correlation = 0;
    for (std::size_t c = 0, i = row; c < scale.size(); ++c, ++i) {
      of_shift[c] += dy[i];
      of_scale[c] += dy[i] * x[i];
      mean += dy[i] * scale[c] / count;
      correlation += dy[i] * scale[c] * x[i] / count;
    }
    for (std::size_t c = 0, i = row; c < scale.size(); ++c, ++i)
      state.buffers[call.output][i] = inverse * (dy[i] * scale[c] - mean - x[i] * correlation);
  }
}

}  // namespace cnnbench::reference
