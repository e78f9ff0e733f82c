// The networks of depthwise convolutions, as torchvision has them.
#include <algorithm>
#include <cmath>

#include "engine/models/networks.hpp"

namespace cnnbench::networks {
namespace {

struct Stage {
  int expansion;
  int kernel;
  int stride;
  int channels;
  int blocks;
};

Tensor conv_bn(Builder& net, Tensor x, int channels, int kernel, int stride, Norm norm) {
  return net.batch_norm(net.conv_without_bias(x, channels, kernel, stride, Padding::kCentred),
                        norm);
}

/// Widens by a 1x1 convolution, then filters each channel alone.
Tensor expand(Builder& net, Tensor x, const Stage& stage, int stride, const char* activation,
              Norm norm) {
  if (stage.expansion > 1)
    x = net.activate(activation, conv_bn(net, x, stage.expansion * x.shape.channels, 1, 1, norm));
  return net.activate(activation,
                      net.batch_norm(net.depthwise_conv(x, stage.kernel, stride), norm));
}

Tensor squeeze_and_excite(Builder& net, Tensor x, int width) {
  const Tensor squeezed = net.activate("silu", net.dense(net.global_avg_pool(x), width));
  return net.multiply(x, net.activate("sigmoid", net.dense(squeezed, x.shape.channels)));
}

/// The nearest multiple of 8 that is not over a tenth less.
int scaled_width(int channels, double factor) {
  const double wanted = channels * factor;
  const int rounded = std::max(8, static_cast<int>(wanted + 4) / 8 * 8);
  return rounded < 0.9 * wanted ? rounded + 8 : rounded;
}

Tensor convnext_block(Builder& net, Tensor x, double drop_rate) {
  const int width = x.shape.channels;
  Tensor y = net.layer_norm(net.depthwise_conv(x, 7, 1, true));
  y = net.conv(net.activate("gelu", net.conv(y, 4 * width, 1)), width, 1);
  return net.add(net.stochastic_depth(net.layer_scale(y), drop_rate), x);
}

}  // namespace

Tensor mobilenet_v2(Builder& net) {
  constexpr Norm kNorm{.scale = true, .epsilon = 1e-5};
  Tensor x = net.activate("relu6", conv_bn(net, net.input(), 32, 3, 2, kNorm));
  for (const Stage& stage : {Stage{1, 3, 1, 16, 1},
                             {6, 3, 2, 24, 2},
                             {6, 3, 2, 32, 3},
                             {6, 3, 2, 64, 4},
                             {6, 3, 1, 96, 3},
                             {6, 3, 2, 160, 3},
                             {6, 3, 1, 320, 1}}) {
    for (int block = 0; block < stage.blocks; ++block) {
      Tensor y = expand(net, x, stage, block == 0 ? stage.stride : 1, "relu6", kNorm);
      y = conv_bn(net, y, stage.channels, 1, 1, kNorm);
      x = block > 0 ? net.add(x, y) : y;
    }
  }
  x = net.activate("relu6", conv_bn(net, x, 1280, 1, 1, kNorm));
  return net.dropout(net.global_avg_pool(x), 0.2);
}

Tensor efficientnet(Builder& net, const Scaling& scaling) {
  const Norm norm{.scale = true, .epsilon = scaling.epsilon};
  std::vector<Stage> stages{{1, 3, 1, 16, 1}, {6, 3, 2, 24, 2},  {6, 5, 2, 40, 2},
                            {6, 3, 2, 80, 3}, {6, 5, 1, 112, 3}, {6, 5, 2, 192, 4},
                            {6, 3, 1, 320, 1}};
  int all_blocks = 0;
  for (Stage& stage : stages) {
    stage.channels = scaled_width(stage.channels, scaling.width);
    stage.blocks = static_cast<int>(std::ceil(stage.blocks * scaling.depth));
    all_blocks += stage.blocks;
  }
  Tensor x =
      net.activate("silu", conv_bn(net, net.input(), scaled_width(32, scaling.width), 3, 2, norm));
  for (int done = 0; const Stage& stage : stages) {
    for (int block = 0; block < stage.blocks; ++block, ++done) {
      Tensor y = expand(net, x, stage, block == 0 ? stage.stride : 1, "silu", norm);
      y = squeeze_and_excite(net, y, std::max(1, x.shape.channels / 4));
      y = conv_bn(net, y, stage.channels, 1, 1, norm);
      x = block > 0 ? net.add(net.stochastic_depth(y, 0.2 * done / all_blocks), x) : y;
    }
  }
  x = net.activate("silu", conv_bn(net, x, 4 * x.shape.channels, 1, 1, norm));
  return net.dropout(net.global_avg_pool(x), scaling.dropout);
}

Tensor convnext_tiny(Builder& net) {
  constexpr int kLastBlock = 17;
  Tensor x = net.layer_norm(net.conv(net.input(), 96, 4, 4, Padding::kValid));
  for (int done = 0; const int blocks : {3, 3, 9, 3}) {
    if (done > 0) x = net.conv(net.layer_norm(x), 2 * x.shape.channels, 2, 2, Padding::kValid);
    for (int block = 0; block < blocks; ++block)
      x = convnext_block(net, x, 0.1 * done++ / kLastBlock);
  }
  return net.layer_norm(net.global_avg_pool(x));
}

}  // namespace cnnbench::networks
