#include "engine/graph/builder.hpp"

#include <algorithm>
#include <cmath>

#include "base/units.hpp"

namespace cnnbench {
namespace {

Axis make_axis(int input, int kernel, int stride, Padding padding) {
  int total = 0;
  if (padding == Padding::kCentred) total = kernel - 1;
  if (padding == Padding::kSame) {
    total = std::max(0, (divide_up(input, stride) - 1) * stride + kernel - input);
  }
  return {kernel, stride, total / 2, total - total / 2};
}

Node windowed(Op op, const Tensor& x, Size kernel, int stride, Padding padding) {
  return {.op = op,
          .inputs = {x.node},
          .window = {make_axis(x.shape.height, kernel.height, stride, padding),
                     make_axis(x.shape.width, kernel.width, stride, padding)}};
}

}  // namespace

Builder::Builder(std::string name, Shape image) : graph_{std::move(name), {}} {
  append({.op = Op::kInput, .output = image});
}

Tensor Builder::conv(Tensor x, int channels, Size kernel, int stride, Padding padding) {
  const Tensor y = conv_without_bias(x, channels, kernel, stride, padding);
  graph_.nodes.back().bias = true;
  return y;
}

Tensor Builder::conv_without_bias(Tensor x, int channels, Size kernel, int stride,
                                  Padding padding) {
  Node node = windowed(Op::kConv, x, kernel, stride, padding);
  node.output.channels = channels;
  return append(node);
}

Tensor Builder::dense(Tensor x, int width) {
  return append({.op = Op::kDense, .inputs = {x.node}, .output = {1, 1, width}, .bias = true});
}

Tensor Builder::batch_norm(Tensor x, Norm norm) {
  return append(
      {.op = Op::kBatchNorm, .inputs = {x.node}, .scale = norm.scale, .epsilon = norm.epsilon});
}

Tensor Builder::depthwise_conv(Tensor x, Size kernel, int stride, bool bias) {
  Node node = windowed(Op::kDepthwiseConv, x, kernel, stride, Padding::kCentred);
  node.bias = bias;
  return append(node);
}

Tensor Builder::relu(Tensor x) { return activate(Op::kRelu, x); }

Tensor Builder::activate(Op activation, Tensor x) {
  return append({.op = activation, .inputs = {x.node}});
}

Tensor Builder::layer_norm(Tensor x, double epsilon) {
  return append({.op = Op::kLayerNorm, .inputs = {x.node}, .epsilon = epsilon});
}

Tensor Builder::layer_scale(Tensor x) {
  return append({.op = Op::kLayerScale, .inputs = {x.node}});
}

Tensor Builder::multiply(Tensor x, Tensor factors) {
  return append({.op = Op::kMultiply, .inputs = {x.node, factors.node}});
}

Tensor Builder::stochastic_depth(Tensor x, double rate) {
  // A short decimal is written alike by every JSON library, which the graph's hash relies on.
  rate = std::round(rate * 1e4) / 1e4;
  return rate == 0 ? x : append({.op = Op::kStochasticDepth, .inputs = {x.node}, .rate = rate});
}

Tensor Builder::add(Tensor a, Tensor b) {
  return append({.op = Op::kAdd, .inputs = {a.node, b.node}});
}

Tensor Builder::concat(const std::vector<Tensor>& parts) {
  Node node{.op = Op::kConcat};
  for (const Tensor& part : parts) node.inputs.push_back(part.node);
  return append(node);
}

Tensor Builder::max_pool(Tensor x, Size kernel, int stride, Padding padding) {
  return append(windowed(Op::kMaxPool, x, kernel, stride, padding));
}

Tensor Builder::avg_pool(Tensor x, Size kernel, int stride, Padding padding) {
  return append(windowed(Op::kAvgPool, x, kernel, stride, padding));
}

Tensor Builder::global_avg_pool(Tensor x) {
  return append({.op = Op::kGlobalAvgPool, .inputs = {x.node}});
}

Tensor Builder::flatten(Tensor x) { return append({.op = Op::kFlatten, .inputs = {x.node}}); }

Tensor Builder::dropout(Tensor x, double rate) {
  return append({.op = Op::kDropout, .inputs = {x.node}, .rate = rate});
}

Tensor Builder::append(Node node) {
  const int id = graph_.append(std::move(node));
  return {id, graph_.nodes.back().output};
}

}  // namespace cnnbench
