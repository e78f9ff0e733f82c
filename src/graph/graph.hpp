#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "graph/shape.hpp"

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
  kDropout
};

template <>
struct EnumNames<Op> {
  static constexpr auto kWhat = "operation";
  static constexpr std::array kNames{
      "input",  "conv",     "dense",    "batch_norm",      "relu",    "add",
      "concat", "max_pool", "avg_pool", "global_avg_pool", "flatten", "dropout"};
};

struct Node {
  Op op = Op::kInput;
  std::vector<int> inputs{};  ///< positions of earlier nodes
  Shape output{};
  Window window{};     ///< conv and pooling
  bool bias = false;   ///< conv and dense
  bool scale = false;  ///< batch_norm, which always has a shift
  double epsilon = 0;  ///< batch_norm
  double rate = 0;     ///< dropout: the share of values dropped

  bool has_window() const { return op == Op::kConv || op == Op::kMaxPool || op == Op::kAvgPool; }
};

/// A forward network, unfused. The first node is the input and the last gives the logits.
struct Graph {
  std::string name;
  std::vector<Node> nodes;

  const Shape& image() const { return nodes.front().output; }
  int classes() const { return nodes.back().output.channels; }
  const Shape& input_shape(const Node& node) const { return nodes.at(node.inputs.at(0)).output; }

  /// Checks the node against its inputs, completes its output shape, and returns its position.
  int append(Node node);
};

std::int64_t forward_macs(const Graph& graph, const Node& node);
std::int64_t forward_macs(const Graph& graph);

}  // namespace cnnbench
