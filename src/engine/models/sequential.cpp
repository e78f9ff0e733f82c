// The networks without branches.
#include <algorithm>

#include "engine/models/networks.hpp"

namespace cnnbench::networks {
namespace {

Tensor dense_head(Builder& net, Tensor x, int first_width) {
  x = net.dropout(net.relu(net.dense(net.flatten(x), first_width)));
  return net.dropout(net.relu(net.dense(x, 4096)));
}

}  // namespace

Tensor trivial(Builder& net) {
  const Tensor x = net.relu(net.dense(net.flatten(net.input()), 1));
  return net.relu(net.dense(x, 4096));
}

Tensor lenet(Builder& net) {
  Tensor x = net.max_pool(net.relu(net.conv(net.input(), 32, 5)), 2, 2);
  x = net.max_pool(net.relu(net.conv(x, 64, 5)), 2, 2);
  return net.relu(net.dense(net.flatten(x), 512));
}

Tensor alexnet(Builder& net) {
  Tensor x = net.max_pool(net.relu(net.conv(net.input(), 64, 11, 4, Padding::kValid)), 3, 2);
  x = net.max_pool(net.relu(net.conv(x, 192, 5)), 3, 2);
  for (const int channels : {384, 384, 256}) x = net.relu(net.conv(x, channels, 3));
  return dense_head(net, net.max_pool(x, 3, 2), 4096);
}

Tensor overfeat(Builder& net) {
  Tensor x = net.max_pool(net.relu(net.conv(net.input(), 96, 11, 4, Padding::kValid)), 2, 2);
  x = net.max_pool(net.relu(net.conv(x, 256, 5, 1, Padding::kValid)), 2, 2);
  for (const int channels : {512, 1024, 1024}) x = net.relu(net.conv(x, channels, 3));
  return dense_head(net, net.max_pool(x, 2, 2), 3072);
}

Tensor vgg(Builder& net, const std::array<int, 5>& convolutions) {
  Tensor x = net.input();
  int channels = 64;
  for (const int count : convolutions) {
    for (int i = 0; i < count; ++i) x = net.relu(net.conv(x, channels, 3));
    x = net.max_pool(x, 2, 2);
    channels = std::min(2 * channels, 512);
  }
  return dense_head(net, x, 4096);
}

}  // namespace cnnbench::networks
