// dropout, and stochastic_depth, which drops whole samples.
#include "engine/ops/common/definition.hpp"
#include "engine/ops/common/dropout_mask.hpp"

cnnbench::DropoutMask::DropoutMask(const Plan& plan, int node, std::int64_t step) {
  const Node& layer = plan.graph.nodes[node];
  if (!layer.attributes.contains("rate")) return;
  grain_ = layer.is("stochastic_depth") ? layer.output.size() : 1;
  seed_ = split_mix(split_mix(plan.recipe.seed) + node);
  first_draw_ = layer.output.size() / grain_ * plan.recipe.batch_size * plan.recipe.rank;
  threshold_ = 2 * layer.attribute("rate") - 1;
  kept_factor_ = 1 / (1 - layer.attribute("rate"));
  set_step(step);
}

namespace cnnbench::ops {
namespace {

/// It is its own gradient, since the mask depends only on the node and the step.
void dropout(State& state, const Call& call) {
  const DropoutMask mask(state.plan, call.node, state.steps_done);
  const Values& x = state.buffers[call.inputs[0]];
  state.assign(call, [&](auto i, auto /*c*/) { return x[i] * mask.factor(i); });
}

int lower_dropout(Plan& plan, const Call& call) {
  if (!plan.recipe.training() || !plan.recipe.dropout) return call.inputs[0];
  return plan.append(call, plan.shape(call.inputs[0]));
}

Op dropping(Op op) {
  op.attributes = {{"rate", Attribute::kFraction}};
  op.lower = lower_dropout;
  op.differentiate = without_saved_input;
  op.replaceable = any_input;
  op.forward = op.gradient = dropout;
  op.gradient_kind = op.name;
  return op;
}

const RegisteredOp kDropout(dropping({.name = "dropout", .reads_flattened = true}));
const RegisteredOp kStochasticDepth(dropping({.name = "stochastic_depth"}));

}  // namespace
}  // namespace cnnbench::ops
