#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/names.hpp"

namespace cnnbench {

/// The extent of one image's values. A flat vector is 1 x 1 x length.
struct Shape {
  int height = 1;
  int width = 1;
  int channels = 1;

  std::int64_t pixels() const { return std::int64_t{height} * width; }
  std::int64_t size() const { return pixels() * channels; }
  bool operator==(const Shape&) const = default;
};

/// A sliding window along one axis.
struct Axis {
  int kernel = 1;
  int stride = 1;
  int pad_before = 0;
  int pad_after = 0;

  int output_size(int input) const {
    return (input + pad_before + pad_after - kernel) / stride + 1;
  }
  /// The input position under the first tap of the window at `output`; negative in the padding.
  int origin(int output) const { return output * stride - pad_before; }
  bool operator==(const Axis&) const = default;
};

struct Window {
  Axis rows;
  Axis columns;

  int taps() const { return rows.kernel * columns.kernel; }
  bool operator==(const Window&) const = default;
};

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
