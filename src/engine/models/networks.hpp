#pragma once

#include <array>

#include "engine/graph/builder.hpp"

// Each function builds a network up to its features; the catalogue adds the classifier.
namespace cnnbench::networks {

Tensor trivial(Builder& net);
Tensor lenet(Builder& net);
Tensor alexnet(Builder& net);
Tensor overfeat(Builder& net);
Tensor vgg(Builder& net, const std::array<int, 5>& convolutions);
Tensor googlenet(Builder& net);
Tensor inception3(Builder& net);
Tensor inception4(Builder& net);

enum class ResNetVersion {
  kV1,    ///< strides in a block's first 1x1 convolution
  kV1_5,  ///< strides in the 3x3
  kV2     ///< normalises before each block
};
Tensor resnet(Builder& net, ResNetVersion version, const std::array<int, 4>& blocks);

/// ResNet-18 and ResNet-34.
Tensor basic_resnet(Builder& net, const std::array<int, 4>& blocks);

/// For CIFAR-10. `depth` counts the layers that have weights.
Tensor cifar_resnet(Builder& net, ResNetVersion version, int depth);
Tensor cifar_densenet(Builder& net, int depth, int growth);

struct Scaling {
  double width;
  double depth;
  double dropout;
  double epsilon = 1e-5;
};
Tensor efficientnet(Builder& net, const Scaling& scaling);
Tensor mobilenet_v2(Builder& net);
Tensor convnext_tiny(Builder& net);
Tensor densenet121(Builder& net);

struct Transformer {
  int layers;
  int width;
  int heads;
};
Tensor vit(Builder& net, const Transformer& size, int patch);
/// A language model includes its output layer. Its table of `positions` grows for longer sequences.
Tensor gpt2(Builder& net, const Transformer& size, int positions);
Tensor bert(Builder& net, const Transformer& size, int positions);

}  // namespace cnnbench::networks
