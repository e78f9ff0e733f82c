// Mean softmax cross-entropy, with which the planner ends every graph.
#include <span>

#include "engine/ops/common/definition.hpp"

namespace cnnbench::ops {
namespace {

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

/// The output, if any, is the logits' gradient.
void differentiate_loss(Backward& backward, const Call& call) {
  backward.contribute(call.inputs[0], call.output);
}

const RegisteredOp kLoss(
    {.name = "loss", .internal = true, .differentiate = differentiate_loss, .forward = loss});

}  // namespace
}  // namespace cnnbench::ops
