// Multiplies by a factor for each channel of each sample.
#include "engine/ops/common/definition.hpp"

namespace cnnbench::ops {
namespace {

/// For each value of a buffer, the position of its image and channel.
auto factor_positions(const State& state, int buffer) {
  const Shape shape = state.plan.shape(buffer);
  return [shape](std::int64_t i) { return i / shape.size() * shape.channels + i % shape.channels; };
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

/// `saved_output` is the factors, and `side` gets their gradient.
void differentiate_multiply(Backward& backward, const Call& call) {
  Call gradient = backward.gradient_of(call);
  gradient.saved_input = call.inputs[0];
  gradient.saved_output = call.inputs[1];
  gradient.side = backward.plan.add_buffer(backward.plan.shape(call.inputs[1]));
  backward.contribute(call.inputs[1], gradient.side);
  backward.contribute(call.inputs[0], backward.append(gradient, call.inputs[0]));
}

TensorType multiply_output(const Graph& graph, const Node& node) {
  const TensorType& factors = graph.input_shape(node, 1);
  if (!factors.is_flat() || factors.channels != graph.input_shape(node).channels)
    throw Error("its second input must be flat, with a value for each channel of its first");
  return graph.input_shape(node);
}

const RegisteredOp kMultiply({.name = "multiply",
                              .inputs = 2,
                              .infer = multiply_output,
                              .differentiate = differentiate_multiply,
                              .replaceable = first_input,
                              .forward = multiply,
                              .gradient = multiply_gradient});

}  // namespace
}  // namespace cnnbench::ops
