#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "engine/graph/shape.hpp"

namespace cnnbench {

enum class Op {
  kInput,
  kConv,
  kDense,
  kBatchNorm,
  kRelu,
  kAdd,
  kConcat,
  kMaxPool,
  kAvgPool,
  kGlobalAvgPool,
  kFlatten,
  kDropout,
  kDepthwiseConv,
  kRelu6,
  kSilu,
  kGelu,
  kSigmoid,
  kMultiply,   ///< by a factor for each channel of each image
  kLayerNorm,  ///< over each pixel's channels
  kLayerScale,
  kStochasticDepth  ///< dropout of whole images
};

template <>
struct EnumNames<Op> {
  static constexpr auto kWhat = "operation";
  static constexpr std::array kNames{"input",
                                     "conv",
                                     "dense",
                                     "batch_norm",
                                     "relu",
                                     "add",
                                     "concat",
                                     "max_pool",
                                     "avg_pool",
                                     "global_avg_pool",
                                     "flatten",
                                     "dropout",
                                     "depthwise_conv",
                                     "relu6",
                                     "silu",
                                     "gelu",
                                     "sigmoid",
                                     "multiply",
                                     "layer_norm",
                                     "layer_scale",
                                     "stochastic_depth"};
};

struct Node {
  Op op = Op::kInput;
  std::vector<int> inputs{};  ///< positions of earlier nodes
  Shape output{};
  Window window{};
  bool bias = false;   ///< beside weights
  bool scale = false;  ///< optional in a batch norm
  double epsilon = 0;
  double rate = 0;  ///< the share that is dropped

  bool has_window() const {
    return op == Op::kConv || op == Op::kDepthwiseConv || op == Op::kMaxPool || op == Op::kAvgPool;
  }
  bool has_weights() const {
    return op == Op::kConv || op == Op::kDepthwiseConv || op == Op::kDense;
  }
  /// These always have a shift.
  bool normalises() const { return op == Op::kBatchNorm || op == Op::kLayerNorm; }
  bool activates() const {
    return op == Op::kRelu || op == Op::kRelu6 || op == Op::kSilu || op == Op::kGelu ||
           op == Op::kSigmoid;
  }
  bool drops() const { return op == Op::kDropout || op == Op::kStochasticDepth; }
};

/// A forward network, unfused. The first node is the input and the last gives the logits.
struct Graph {
  std::string name;
  std::vector<Node> nodes;

  const Shape& image() const { return nodes.front().output; }
  int classes() const { return nodes.back().output.channels; }
  const Shape& input_shape(const Node& node) const { return nodes.at(node.inputs.at(0)).output; }

  /// How many weights each output value has.
  std::int64_t fan_in(const Node& node) const {
    return std::int64_t{node.window.taps()} *
           (node.op == Op::kDepthwiseConv ? 1 : input_shape(node).channels);
  }

  /// Checks the node against its inputs, completes its output shape, and returns its position.
  int append(Node node);
};

std::int64_t forward_macs(const Graph& graph, const Node& node);
std::int64_t forward_macs(const Graph& graph);

}  // namespace cnnbench
