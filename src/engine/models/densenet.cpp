#include "engine/models/networks.hpp"

namespace cnnbench::networks {
namespace {

constexpr int kGrowth = 32;

Tensor activate(Builder& net, Tensor x) {
  return net.relu(net.batch_norm(x, {.scale = true, .epsilon = 1e-5}));
}

Tensor conv(Builder& net, Tensor x, int channels, int kernel) {
  return net.conv_without_bias(activate(net, x), channels, kernel);
}

}  // namespace

Tensor densenet121(Builder& net) {
  Tensor x = activate(net, net.conv_without_bias(net.input(), 64, 7, 2, Padding::kCentred));
  x = net.max_pool(x, 3, 2, Padding::kCentred);
  for (int stage = 0; const int layers : {6, 12, 24, 16}) {
    if (stage++ > 0) x = net.avg_pool(conv(net, x, x.shape.channels / 2, 1), 2, 2);
    for (int layer = 0; layer < layers; ++layer)
      x = net.concat({x, conv(net, conv(net, x, 4 * kGrowth, 1), kGrowth, 3)});
  }
  return net.global_avg_pool(activate(net, x));
}

}  // namespace cnnbench::networks
