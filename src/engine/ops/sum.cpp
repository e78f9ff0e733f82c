// add and relu. Both are a sum of their inputs, which the planner may end with a ReLU.
#include "engine/ops/common/definition.hpp"

namespace cnnbench::ops {
namespace {

void sum(State& state, const Call& call) {
  for (double& value : state.sum_inputs(call)) value = call.relu && value < 0 ? 0 : value;
}

/// Zeroes a gradient where `saved_output`, if any, is zero, and gives the node's bias its gradient.
void relu_gradient(State& state, const Call& call) {
  Values& gradient = state.sum_inputs(call);
  if (call.saved_output != kNoBuffer) {
    const Values& y = state.buffers[call.saved_output];
    for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] *= y[i] > 0 ? 1 : 0;
  }
  if (state.plan.has(call.node, Role::kBias)) {
    Values& bias = state.new_gradient(call, Role::kBias);
    for (std::size_t row = 0; row < gradient.size(); row += bias.size()) {
      for (std::size_t c = 0; c < bias.size(); ++c) bias[c] += gradient[row + c];
    }
  }
}

void differentiate_sum(Backward& backward, const Call& call) {
  if (call.relu) backward.undo_relu(call.node, call.output, true);
  const int gradient = backward.summed(call.output);
  for (const int input : call.inputs) backward.contribute(input, gradient);
}

TensorType add_output(const Graph& graph, const Node& node) {
  const TensorType& a = graph.input_shape(node, 0);
  const TensorType& b = graph.input_shape(node, 1);
  if (a != b || a.is_sequence() != b.is_sequence()) throw Error("its inputs differ in shape");
  return a;
}

const RegisteredOp kAdd({.name = "add",
                         .inputs = 2,
                         .infer = add_output,
                         .differentiate = differentiate_sum,
                         .replaceable = any_input,
                         .forward = sum,
                         .kind = "sum"});

const RegisteredOp kRelu({.name = "relu",
                          .differentiate = differentiate_sum,
                          .replaceable = any_input,
                          .forward = sum,
                          .gradient = relu_gradient,
                          .kind = "sum",
                          .gradient_kind = "gate"});

}  // namespace
}  // namespace cnnbench::ops
