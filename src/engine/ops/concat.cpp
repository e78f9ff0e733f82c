#include "engine/ops/common/definition.hpp"

namespace cnnbench::ops {
namespace {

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

void differentiate_concat(Backward& backward, const Call& call) {
  Call part = backward.gradient_of(call);
  for (const int input : call.inputs) {
    backward.pass_back(input, part);
    part.first_channel += backward.plan.shape(input).channels;
  }
}

TensorType concat_output(const Graph& graph, const Node& node) {
  TensorType whole = graph.input_shape(node);
  whole.channels = 0;
  for (const int input : node.inputs) {
    const TensorType& part = graph.nodes[input].output;
    if (part.height != whole.height || part.width != whole.width ||
        part.is_sequence() != whole.is_sequence())
      throw Error("its inputs differ in height or width");
    if (__builtin_add_overflow(whole.channels, part.channels, &whole.channels))
      throw Error("its output is too large");
  }
  return whole;
}

const RegisteredOp kConcat({.name = "concat",
                            .inputs = kOneOrMore,
                            .infer = concat_output,
                            .differentiate = differentiate_concat,
                            .forward = concat,
                            .gradient = slice,
                            .gradient_kind = "slice"});

}  // namespace
}  // namespace cnnbench::ops
