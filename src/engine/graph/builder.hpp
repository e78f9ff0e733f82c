#pragma once

#include <string>
#include <vector>

#include "engine/graph/graph.hpp"

namespace cnnbench {

/// The output of one node of a graph under construction.
struct Tensor {
  int node = 0;
  Shape shape;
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

class Builder {
 public:
  Builder(std::string name, Shape image);

  Tensor input() const { return {0, graph_.image()}; }
  Tensor conv(Tensor x, int channels, Size kernel, int stride = 1,
              Padding padding = Padding::kSame);
  Tensor conv_without_bias(Tensor x, int channels, Size kernel, int stride = 1,
                           Padding padding = Padding::kSame);
  Tensor depthwise_conv(Tensor x, Size kernel, int stride, bool bias = false);
  Tensor dense(Tensor x, int width);
  Tensor batch_norm(Tensor x, Norm norm);
  Tensor relu(Tensor x);
  Tensor activate(Op activation, Tensor x);
  Tensor layer_norm(Tensor x, double epsilon = 1e-6);
  Tensor layer_scale(Tensor x);
  Tensor multiply(Tensor x, Tensor factors);
  Tensor stochastic_depth(Tensor x, double rate);
  Tensor add(Tensor a, Tensor b);
  Tensor concat(const std::vector<Tensor>& parts);
  Tensor max_pool(Tensor x, Size kernel, int stride, Padding padding = Padding::kValid);
  Tensor avg_pool(Tensor x, Size kernel, int stride, Padding padding = Padding::kValid);
  Tensor global_avg_pool(Tensor x);
  Tensor flatten(Tensor x);
  Tensor dropout(Tensor x, double rate = 0.5);

  const Graph& graph() const { return graph_; }

 private:
  Tensor append(Node node);

  Graph graph_;
};

}  // namespace cnnbench
