// The networks that tf_cnn_benchmarks has for CIFAR-10.
#include "engine/models/networks.hpp"

namespace cnnbench::networks {
namespace {

constexpr Norm kCifarNorm{.scale = true, .epsilon = 1e-5};

Tensor normalised_3x3(Builder& net, Tensor x, int channels, int stride = 1) {
  return net.batch_norm(net.conv_without_bias(x, channels, 3, stride), kCifarNorm);
}

/// Where the width grows, the shortcut has no weights: option A of the first ResNet paper.
Tensor cifar_block(Builder& net, ResNetVersion version, Tensor x, int width) {
  const int zeros = (width - x.shape.channels) / 2;
  const int stride = zeros > 0 ? 2 : 1;
  const Tensor shortcut = zeros > 0 ? net.pad_channels(net.avg_pool(x, 1, 2), zeros, zeros) : x;
  if (version == ResNetVersion::kV2) {
    x = net.relu(normalised_3x3(net, net.relu(net.batch_norm(x, {})), width, stride));
    return net.add(shortcut, net.conv_without_bias(x, width, 3));
  }
  x = net.relu(normalised_3x3(net, x, width, stride));
  return net.relu(net.add(shortcut, normalised_3x3(net, x, width)));
}

}  // namespace

Tensor cifar_resnet(Builder& net, ResNetVersion version, int depth) {
  const bool preactivates = version == ResNetVersion::kV2;
  Tensor x = normalised_3x3(net, net.input(), 16);
  if (preactivates) x = net.relu(x);
  for (const int width : {16, 32, 64}) {
    for (int block = 0; block < (depth - 2) / 6; ++block) x = cifar_block(net, version, x, width);
  }
  return net.global_avg_pool(preactivates ? net.relu(net.batch_norm(x, {})) : x);
}

Tensor cifar_densenet(Builder& net, int depth, int growth) {
  const auto activated = [&](Tensor x) { return net.relu(net.batch_norm(x, kCifarNorm)); };
  Tensor x = net.conv(net.input(), 16, 3);
  for (int stage = 0; stage < 3; ++stage) {
    // The paper's transitions keep all channels, but those of tf_cnn_benchmarks keep only so many.
    if (stage > 0) x = net.avg_pool(net.relu(net.conv(activated(x), 2 * growth, 1)), 2, 2);
    for (int layer = 0; layer < (depth - 4) / 3; ++layer)
      x = net.concat({x, net.conv(activated(x), growth, 3)});
  }
  return net.global_avg_pool(activated(x));
}

}  // namespace cnnbench::networks
