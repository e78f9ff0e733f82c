#include "engine/models/networks.hpp"

namespace cnnbench::networks {
namespace {

Tensor conv(Builder& net, Tensor x, int channels, int kernel, int stride = 1) {
  return net.relu(net.conv(x, channels, kernel, stride));
}

Tensor downsample(Builder& net, Tensor x) { return net.max_pool(x, 3, 2, Padding::kSame); }

Tensor inception(Builder& net, Tensor x, int ones, int before_threes, int threes, int before_fives,
                 int fives, int after_pool) {
  return net.concat({conv(net, x, ones, 1), conv(net, conv(net, x, before_threes, 1), threes, 3),
                     conv(net, conv(net, x, before_fives, 1), fives, 5),
                     conv(net, net.max_pool(x, 3, 1, Padding::kSame), after_pool, 1)});
}

}  // namespace

Tensor googlenet(Builder& net) {
  Tensor x = downsample(net, conv(net, net.input(), 64, 7, 2));
  x = downsample(net, conv(net, conv(net, x, 64, 1), 192, 3));
  x = inception(net, x, 64, 96, 128, 16, 32, 32);
  x = downsample(net, inception(net, x, 128, 128, 192, 32, 96, 64));
  x = inception(net, x, 192, 96, 208, 16, 48, 64);
  x = inception(net, x, 160, 112, 224, 24, 64, 64);
  x = inception(net, x, 128, 128, 256, 24, 64, 64);
  x = inception(net, x, 112, 144, 288, 32, 64, 64);
  x = downsample(net, inception(net, x, 256, 160, 320, 32, 128, 128));
  x = inception(net, x, 256, 160, 320, 32, 128, 128);
  x = inception(net, x, 384, 192, 384, 48, 128, 128);
  return net.flatten(net.avg_pool(x, 7, 1));
}

}  // namespace cnnbench::networks
