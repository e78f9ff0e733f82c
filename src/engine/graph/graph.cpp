#include "engine/graph/graph.hpp"

#include "base/error.hpp"

namespace cnnbench {
namespace {

int slide(const Axis& axis, int input) {
  const bool valid = axis.kernel > 0 && axis.stride > 0 && axis.pad_before >= 0 &&
                     axis.pad_after >= 0 && axis.pad_before < axis.kernel &&
                     axis.pad_after < axis.kernel &&
                     input + axis.pad_before + axis.pad_after >= axis.kernel;
  if (!valid) {
    throw Error("a window of {} with stride {} and padding {},{} does not fit an input of {}",
                axis.kernel, axis.stride, axis.pad_before, axis.pad_after, input);
  }
  return axis.output_size(input);
}

void check_inputs(const Graph& graph, const Node& node) {
  if ((node.op == Op::kInput) != graph.nodes.empty()) {
    throw Error("the first node, and no other, must be the input");
  }
  const std::size_t wanted = node.op == Op::kInput                             ? 0
                             : node.op == Op::kAdd || node.op == Op::kMultiply ? 2
                                                                               : 1;
  if (node.op == Op::kConcat ? node.inputs.empty() : node.inputs.size() != wanted) {
    throw Error("it cannot take {} inputs", node.inputs.size());
  }
  for (const int input : node.inputs) {
    if (input < 0 || input >= std::ssize(graph.nodes)) {
      throw Error("input {} is not an earlier node", input);
    }
  }
}

Shape concatenated_shape(const Graph& graph, const Node& node) {
  Shape shape = graph.input_shape(node);
  shape.channels = 0;
  for (const int input : node.inputs) {
    const Shape& part = graph.nodes[input].output;
    if (part.height != shape.height || part.width != shape.width) {
      throw Error("its inputs differ in height or width");
    }
    if (__builtin_add_overflow(shape.channels, part.channels, &shape.channels))
      throw Error("its output is too large");
  }
  return shape;
}

/// Kernels count these in 32 bits, and a max pool's winner in a signed byte.
void check_size(const Graph& graph, const Node& node) {
  constexpr double kMostValues = 1 << 30;
  constexpr double kMostTaps = 1 << 16;
  const double taps = 1.0 * node.window.rows.kernel * node.window.columns.kernel;
  if (taps > (node.op == Op::kMaxPool ? 127 : kMostTaps)) throw Error("its window is too large");
  if (static_cast<double>(node.output.pixels()) * node.output.channels > kMostValues)
    throw Error("its output is too large");
  if (node.has_weights() &&
      static_cast<double>(graph.fan_in(node)) * node.output.channels > kMostValues)
    throw Error("it has too many weights");
}

Shape infer_shape(const Graph& graph, const Node& node) {
  if (node.op == Op::kInput) return node.output;
  const Shape& in = graph.input_shape(node);
  switch (node.op) {
    case Op::kConv:
    case Op::kDepthwiseConv:
    case Op::kMaxPool:
    case Op::kAvgPool:
      return {slide(node.window.rows, in.height), slide(node.window.columns, in.width),
              node.op == Op::kConv ? node.output.channels : in.channels};
    case Op::kDense:
      if (in.pixels() != 1) throw Error("its input must be flat");
      return {1, 1, node.output.channels};
    case Op::kAdd:
      if (graph.nodes[node.inputs[1]].output != in) throw Error("its inputs differ in shape");
      return in;
    case Op::kMultiply:
      if (graph.nodes[node.inputs[1]].output != Shape{1, 1, in.channels})
        throw Error("its second input must be flat, with a value for each channel of its first");
      return in;
    case Op::kConcat:
      return concatenated_shape(graph, node);
    case Op::kGlobalAvgPool:
      return {1, 1, in.channels};
    case Op::kFlatten:
      return {1, 1, static_cast<int>(in.size())};
    case Op::kInput:
    case Op::kBatchNorm:
    case Op::kRelu:
    case Op::kDropout:
    case Op::kRelu6:
    case Op::kSilu:
    case Op::kGelu:
    case Op::kSigmoid:
    case Op::kLayerNorm:
    case Op::kLayerScale:
    case Op::kStochasticDepth:
      break;
  }
  return in;
}

}  // namespace

int Graph::append(Node node) {
  try {
    check_inputs(*this, node);
    node.output = infer_shape(*this, node);
    if (node.output.height < 1 || node.output.width < 1 || node.output.channels < 1) {
      throw Error("its output is empty");
    }
    check_size(*this, node);
    node.scale = node.scale || node.op == Op::kLayerNorm || node.op == Op::kLayerScale;
  } catch (const Error& error) {
    throw InputError("{}: node {} ({}): {}", name, nodes.size(), name_of(node.op), error.what());
  }
  nodes.push_back(std::move(node));
  return static_cast<int>(nodes.size()) - 1;
}

std::int64_t forward_macs(const Graph& graph, const Node& node) {
  return node.has_weights() ? node.output.size() * graph.fan_in(node) : 0;
}

std::int64_t forward_macs(const Graph& graph) {
  std::int64_t macs = 0;
  for (const Node& node : graph.nodes) macs += forward_macs(graph, node);
  return macs;
}

}  // namespace cnnbench
