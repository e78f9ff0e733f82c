// Inception v3 and v4. Braced lists are evaluated in order, which fixes the numbering of nodes.
#include <initializer_list>

#include "engine/models/networks.hpp"

namespace cnnbench::networks {
namespace {

struct Conv {
  int channels;
  Size kernel = 1;
  int stride = 1;
  Padding padding = Padding::kSame;
};

Conv across(int channels, int length) { return {channels, {1, length}}; }
Conv down(int channels, int length) { return {channels, {length, 1}}; }
Conv unpadded(int channels) { return {channels, 3, 1, Padding::kValid}; }
Conv halving(int channels) { return {channels, 3, 2, Padding::kValid}; }

/// A chain of convolutions, each with batch norm and ReLU.
Tensor tower(Builder& net, Tensor x, std::initializer_list<Conv> convolutions) {
  for (const Conv& conv : convolutions) {
    x = net.conv_without_bias(x, conv.channels, conv.kernel, conv.stride, conv.padding);
    x = net.relu(net.batch_norm(x, {}));
  }
  return x;
}

Tensor pooled(Builder& net, Tensor x, int channels) {
  return tower(net, net.avg_pool(x, 3, 1, Padding::kSame), {{channels}});
}

Tensor stem(Builder& net) { return tower(net, net.input(), {halving(32), unpadded(32), {64, 3}}); }

Tensor v3_grid35(Builder& net, Tensor x, int pool_channels) {
  return net.concat({tower(net, x, {{64}}), tower(net, x, {{48}, {64, 5}}),
                     tower(net, x, {{64}, {96, 3}, {96, 3}}), pooled(net, x, pool_channels)});
}

Tensor v3_grid17(Builder& net, Tensor x, int n) {
  return net.concat({tower(net, x, {{192}}), tower(net, x, {{n}, across(n, 7), down(192, 7)}),
                     tower(net, x, {{n}, down(n, 7), across(n, 7), down(n, 7), across(192, 7)}),
                     pooled(net, x, 192)});
}

Tensor v3_grid8(Builder& net, Tensor x, bool max_pooling) {
  std::vector<Tensor> parts{tower(net, x, {{320}})};
  const auto fork = [&](Tensor trunk) {
    parts.push_back(tower(net, trunk, {across(384, 3)}));
    parts.push_back(tower(net, trunk, {down(384, 3)}));
  };
  fork(tower(net, x, {{384}}));
  fork(tower(net, x, {{448}, {384, 3}}));
  parts.push_back(max_pooling ? tower(net, net.max_pool(x, 3, 1, Padding::kSame), {{192}})
                              : pooled(net, x, 192));
  return net.concat(parts);
}

Tensor v4_grid35(Builder& net, Tensor x) {
  return net.concat({pooled(net, x, 96), tower(net, x, {{96}}), tower(net, x, {{64}, {96, 3}}),
                     tower(net, x, {{64}, {96, 3}, {96, 3}})});
}

Tensor v4_grid17(Builder& net, Tensor x) {
  return net.concat(
      {pooled(net, x, 128), tower(net, x, {{384}}),
       tower(net, x, {{192}, across(224, 7), down(256, 7)}),
       tower(net, x, {{192}, across(192, 7), down(224, 7), across(224, 7), down(256, 7)})});
}

Tensor v4_grid8(Builder& net, Tensor x) {
  std::vector<Tensor> parts{pooled(net, x, 256), tower(net, x, {{256}})};
  const Tensor shallow = tower(net, x, {{384}});
  parts.push_back(tower(net, shallow, {across(256, 3)}));
  parts.push_back(tower(net, shallow, {down(256, 3)}));
  const Tensor deep = tower(net, x, {{384}, across(448, 3), down(512, 3)});
  parts.push_back(tower(net, deep, {down(256, 3)}));
  parts.push_back(tower(net, deep, {across(256, 3)}));
  return net.concat(parts);
}

}  // namespace

Tensor inception3(Builder& net) {
  Tensor x = net.max_pool(stem(net), 3, 2);
  x = net.max_pool(tower(net, x, {{80}, unpadded(192)}), 3, 2);
  for (const int pool_channels : {32, 64, 64}) x = v3_grid35(net, x, pool_channels);
  x = net.concat({tower(net, x, {halving(384)}), tower(net, x, {{64}, {96, 3}, halving(96)}),
                  net.max_pool(x, 3, 2)});
  for (const int n : {128, 160, 160, 192}) x = v3_grid17(net, x, n);
  x = net.concat({tower(net, x, {{192}, halving(320)}),
                  tower(net, x, {{192}, across(192, 7), down(192, 7), halving(192)}),
                  net.max_pool(x, 3, 2)});
  x = v3_grid8(net, v3_grid8(net, x, false), true);
  return net.flatten(net.avg_pool(x, 8, 1));
}

Tensor inception4(Builder& net) {
  Tensor x = stem(net);
  x = net.concat({net.max_pool(x, 3, 2), tower(net, x, {halving(96)})});
  x = net.concat({tower(net, x, {{64}, unpadded(96)}),
                  tower(net, x, {{64}, down(64, 7), across(64, 7), unpadded(96)})});
  x = net.concat({tower(net, x, {halving(192)}), net.max_pool(x, 3, 2)});
  for (int i = 0; i < 4; ++i) x = v4_grid35(net, x);
  x = net.concat({net.max_pool(x, 3, 2), tower(net, x, {halving(384)}),
                  tower(net, x, {{192}, {224, 3}, halving(256)})});
  for (int i = 0; i < 7; ++i) x = v4_grid17(net, x);
  x = net.concat({net.max_pool(x, 3, 2), tower(net, x, {{192}, halving(192)}),
                  tower(net, x, {{256}, across(256, 7), down(320, 7), halving(320)})});
  for (int i = 0; i < 3; ++i) x = v4_grid8(net, x);
  return net.dropout(net.global_avg_pool(x));
}

}  // namespace cnnbench::networks
