#include <algorithm>
#include <cmath>
#include <span>

#include "engine/ops/common/dropout_mask.hpp"
#include "engine/ops/common/state.hpp"

namespace cnnbench::reference {

void sum(State& state, const Call& call) {
  Values& y = state.buffers[call.output];
  for (const int input : call.inputs) {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] += state.buffers[input][i];
  }
  if (!call.relu) return;
  for (double& value : y) value = value < 0 ? 0 : value;
}

void gate(State& state, const Call& call) {
  sum(state, call);
  Values& gradient = state.buffers[call.output];
  if (call.saved_output != kNoBuffer) {
    const Values& y = state.buffers[call.saved_output];
    for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] *= y[i] > 0 ? 1 : 0;
  }
  if (state.node(call).bias) {
    Values& bias = state.new_gradient(call, Role::kBias);
    for (std::size_t row = 0; row < gradient.size(); row += bias.size()) {
      for (std::size_t c = 0; c < bias.size(); ++c) bias[c] += gradient[row + c];
    }
  }
}

void concat(State& state, const Call& call) {
  const std::size_t whole = state.plan.shape(call.output).channels;
  std::size_t first = 0;
  for (const int input : call.inputs) {
    const Values& x = state.buffers[input];
    const std::size_t part = state.plan.shape(input).channels;
    for (std::size_t pixel = 0; pixel < x.size() / part; ++pixel)
      std::copy_n(&x[pixel * part], part, &state.buffers[call.output][pixel * whole + first]);
    first += part;
  }
}

void slice(State& state, const Call& call) {
  const std::size_t whole = state.plan.shape(call.inputs[0]).channels;
  const std::size_t part = state.plan.shape(call.output).channels;
  Values& y = state.buffers[call.output];
  for (std::size_t pixel = 0; pixel < y.size() / part; ++pixel)
    std::copy_n(&state.buffers[call.inputs[0]][pixel * whole + call.first_channel], part,
                &y[pixel * part]);
}

void dropout(State& state, const Call& call) {
  const DropoutMask mask(state.plan, call.node, state.steps_done);
  Values& y = state.buffers[call.output];
  for (std::int64_t i = 0; i < std::ssize(y); ++i) {
    y[i] = state.buffers[call.inputs[0]][i] * mask.factor(i);
  }
}

void loss(State& state, const Call& call) {
  const std::size_t classes = state.plan.graph.classes();
  const int batch = state.plan.recipe.batch_size;
  state.loss = 0;
  for (int image = 0; image < batch; ++image) {
    const std::span logits(&state.buffers[call.inputs[0]][image * classes], classes);
    const auto label = static_cast<std::size_t>(state.labels[image]);
    const double largest = std::ranges::max(logits);
    double total = 0;
    for (const double logit : logits) total += std::exp(logit - largest);
    state.loss += (largest + std::log(total) - logits[label]) / batch;
    for (std::size_t k = 0; call.output != kNoBuffer && k < classes; ++k) {
      const double probability = std::exp(logits[k] - largest) / total;
      state.buffers[call.output][image * classes + k] =
          (probability - (k == label ? 1 : 0)) / batch;
    }
  }
}

}  // namespace cnnbench::reference
