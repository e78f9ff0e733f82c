#pragma once

#include <string>
#include <vector>

#include "engine/graph/graph.hpp"

namespace cnnbench {

/// The output of one node of a graph under construction.
struct Tensor {
  int node = 0;
  TensorType shape;
};

/// A kernel's height and width; one number means a square.
struct Size {
  Size(int side) : height(side), width(side) {}  // NOLINT(google-explicit-constructor)
  Size(int rows, int columns) : height(rows), width(columns) {}

  int height;
  int width;
};

enum class Padding {
  kSame,     ///< the output is the input over the stride; an odd pixel goes after, as in TensorFlow
  kCentred,  ///< half the kernel on each side, whatever the stride
  kValid
};

struct Norm {
  bool scale = false;
  double epsilon = 1e-3;
};

/// What a language model reads.
struct Tokens {
  int length;
  int vocabulary;
};

class Builder {
 public:
  Builder(std::string name, Shape image);
  static Builder of_tokens(std::string name, Tokens tokens);

  /// Adds a node of any operation. The methods after these two are shorthand.
  Tensor apply(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes = {});
  /// The same for one that has a window. `channels` are the output's, if the node chooses them.
  Tensor slide(std::string_view op, Tensor x, Size kernel, int stride, Padding padding,
               Attributes attributes = {}, int channels = 1);

  Tensor input() const { return {0, graph_.nodes[0].output}; }
  Tensor conv(Tensor x, int channels, Size kernel, int stride = 1,
              Padding padding = Padding::kSame) {
    return slide("conv", x, kernel, stride, padding, {{"bias", true}}, channels);
  }
  Tensor conv_without_bias(Tensor x, int channels, Size kernel, int stride = 1,
                           Padding padding = Padding::kSame) {
    return slide("conv", x, kernel, stride, padding, {{"bias", false}}, channels);
  }
  Tensor depthwise_conv(Tensor x, Size kernel, int stride, bool bias = false) {
    return slide("depthwise_conv", x, kernel, stride, Padding::kCentred, {{"bias", bias}});
  }
  Tensor dense(Tensor x, int width);
  Tensor batch_norm(Tensor x, Norm norm) {
    return apply("batch_norm", {x}, {{"scale", norm.scale}, {"epsilon", norm.epsilon}});
  }
  Tensor relu(Tensor x) { return apply("relu", {x}); }
  Tensor activate(std::string_view activation, Tensor x) { return apply(activation, {x}); }
  Tensor layer_norm(Tensor x, double epsilon = 1e-6) {
    return apply("layer_norm", {x}, {{"epsilon", epsilon}});
  }
  Tensor layer_scale(Tensor x) { return apply("layer_scale", {x}); }
  Tensor multiply(Tensor x, Tensor factors) { return apply("multiply", {x, factors}); }
  Tensor stochastic_depth(Tensor x, double rate);
  Tensor add(Tensor a, Tensor b) { return apply("add", {a, b}); }
  Tensor concat(const std::vector<Tensor>& parts) { return apply("concat", parts); }
  Tensor pad_channels(Tensor x, int before, int after) {
    return apply("pad_channels", {x}, {{"before", before}, {"after", after}});
  }
  Tensor max_pool(Tensor x, Size kernel, int stride, Padding padding = Padding::kValid) {
    return slide("max_pool", x, kernel, stride, padding);
  }
  Tensor avg_pool(Tensor x, Size kernel, int stride, Padding padding = Padding::kValid) {
    return slide("avg_pool", x, kernel, stride, padding);
  }
  Tensor global_avg_pool(Tensor x) { return apply("global_avg_pool", {x}); }
  Tensor flatten(Tensor x) { return apply("flatten", {x}); }
  Tensor dropout(Tensor x, double rate = 0.5) { return apply("dropout", {x}, {{"rate", rate}}); }

  Tensor embedding(Tensor tokens, int width);
  Tensor positions(Tensor x, int rows) { return apply("positions", {x}, {{"rows", rows}}); }
  Tensor projection(Tensor x, int width, bool bias = true);
  Tensor attention(Tensor queries_keys_values, int heads, bool causal) {
    return apply("attention", {queries_keys_values}, {{"heads", heads}, {"causal", causal}});
  }
  Tensor unembedding(Tensor x, Tensor embedding, bool bias) {
    return apply("unembedding", {x}, {{"table", embedding.node}, {"bias", bias}});
  }

  const Graph& graph() const { return graph_; }

 private:
  explicit Builder(std::string name) : graph_{std::move(name), {}} {}

  Tensor append(Node node);

  Graph graph_;
};

}  // namespace cnnbench
