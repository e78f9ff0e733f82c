// Adds channels of zeros, as the shortcuts of CIFAR's ResNets do in place of a projection.
#include "engine/ops/common/definition.hpp"

namespace cnnbench::ops {
namespace {

/// The gradient copies the same channels the other way.
void pad_channels(State& state, const Call& call) {
  const Node& node = state.plan.graph.nodes[call.node];
  const std::size_t inner = state.plan.graph.input_shape(node).channels;
  const auto before = static_cast<std::size_t>(node.attribute("before"));
  const Values& source = state.buffers[call.inputs[0]];
  Values& target = state.buffers[call.output];
  for (std::size_t i = 0; i < std::min(source.size(), target.size()); ++i) {
    const std::size_t padded = i / inner * node.output.channels + before + i % inner;
    target[call.is_gradient() ? i : padded] = source[call.is_gradient() ? padded : i];
  }
}

TensorType with_zero_channels(const Graph& graph, const Node& node) {
  TensorType padded = graph.input_shape(node);
  for (const char* side : {"before", "after"}) {
    const auto added = static_cast<std::int64_t>(node.attribute(side));
    if (__builtin_add_overflow(padded.channels, added, &padded.channels))
      throw Error("its output is too large");
  }
  return padded;
}

const RegisteredOp kPadChannels({.name = "pad_channels",
                                 .attributes = {{"before", Attribute::kCount},
                                                {"after", Attribute::kCount}},
                                 .infer = with_zero_channels,
                                 .differentiate = without_saved_input,
                                 .forward = pad_channels,
                                 .gradient = pad_channels});

}  // namespace
}  // namespace cnnbench::ops
