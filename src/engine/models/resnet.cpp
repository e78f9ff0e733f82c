#include "engine/models/networks.hpp"

namespace cnnbench::networks {
namespace {

Tensor conv(Builder& net, Tensor x, int channels, int kernel, int stride = 1) {
  return net.conv_without_bias(x, channels, kernel, stride, Padding::kCentred);
}

Tensor conv_bn(Builder& net, Tensor x, int channels, int kernel, int stride = 1) {
  return net.batch_norm(conv(net, x, channels, kernel, stride), {.scale = true, .epsilon = 1e-5});
}

/// tf_cnn_benchmarks gives this batch norm no scale, and another epsilon than the rest.
Tensor preactivate(Builder& net, Tensor x) { return net.relu(net.batch_norm(x, {})); }

bool needs_projection(Tensor x, int width) { return x.shape.channels != 4 * width; }

Tensor bottleneck(Builder& net, Tensor x, int width, int stride_1x1, int stride_3x3) {
  const Tensor shortcut =
      needs_projection(x, width) ? conv_bn(net, x, 4 * width, 1, stride_1x1 * stride_3x3) : x;
  x = net.relu(conv_bn(net, x, width, 1, stride_1x1));
  x = net.relu(conv_bn(net, x, width, 3, stride_3x3));
  return net.relu(net.add(shortcut, conv_bn(net, x, 4 * width, 1)));
}

Tensor preactivated_bottleneck(Builder& net, Tensor x, int width, int stride) {
  Tensor y = preactivate(net, x);
  const Tensor shortcut = needs_projection(x, width) ? conv(net, y, 4 * width, 1, stride) : x;
  y = net.relu(conv_bn(net, y, width, 1, stride));
  y = net.relu(conv_bn(net, y, width, 3));
  return net.add(shortcut, conv(net, y, 4 * width, 1));
}

Tensor block(Builder& net, ResNetVersion version, Tensor x, int width, int stride) {
  if (version == ResNetVersion::kV1) return bottleneck(net, x, width, stride, 1);
  if (version == ResNetVersion::kV1_5) return bottleneck(net, x, width, 1, stride);
  return preactivated_bottleneck(net, x, width, stride);
}

}  // namespace

Tensor resnet(Builder& net, ResNetVersion version, const std::array<int, 4>& blocks) {
  Tensor x = net.max_pool(net.relu(conv_bn(net, net.input(), 64, 7, 2)), 3, 2, Padding::kSame);
  int width = 64;
  for (const int count : blocks) {
    for (int i = 0; i < count; ++i) x = block(net, version, x, width, i == 0 && width > 64 ? 2 : 1);
    width *= 2;
  }
  return net.global_avg_pool(version == ResNetVersion::kV2 ? preactivate(net, x) : x);
}

Tensor basic_resnet(Builder& net, const std::array<int, 4>& blocks) {
  Tensor x = net.max_pool(net.relu(conv_bn(net, net.input(), 64, 7, 2)), 3, 2, Padding::kCentred);
  for (int width = 64; const int count : blocks) {
    for (int i = 0; i < count; ++i) {
      const int stride = x.shape.channels == width ? 1 : 2;
      const Tensor y = conv_bn(net, net.relu(conv_bn(net, x, width, 3, stride)), width, 3);
      x = net.relu(net.add(y, stride == 1 ? x : conv_bn(net, x, width, 1, stride)));
    }
    width *= 2;
  }
  return net.global_avg_pool(x);
}

}  // namespace cnnbench::networks
