#pragma once

#include "engine/backends/comparison.hpp"

namespace cnnbench::testing {

/// A few layers that hold one operation, or one way of fusing several.
struct Case {
  std::string name;
  Layers layers;
  bool has_weights = false;
};

inline Layers convolution(int channels, Size kernel, int stride = 1,
                          Padding padding = Padding::kSame) {
  return [=](Builder& net, Tensor x) { return net.conv(x, channels, kernel, stride, padding); };
}

inline Tensor residual(Builder& net, Tensor x) {
  const Tensor y = net.relu(net.batch_norm(x, {.scale = true}));
  return net.relu(net.add(x, net.batch_norm(y, {.scale = true})));
}

inline Tensor branches(Builder& net, Tensor x) {
  const int width = x.shape.channels;
  const Tensor deep = net.relu(net.conv(net.relu(net.conv(x, width, 1)), 2 * width, 3));
  const Tensor normalised = net.relu(net.batch_norm(net.conv_without_bias(x, width, {1, 7}), {}));
  return net.concat({deep, normalised, net.conv(net.avg_pool(x, 3, 1, Padding::kSame), width, 1)});
}

/// Two blocks of a ResNet, the first with a stride and a projection.
inline Tensor bottlenecks(Builder& net, Tensor x) {
  const int width = x.shape.channels;
  const auto conv_bn = [&](Tensor from, int channels, int kernel, int stride) {
    return net.batch_norm(net.conv_without_bias(from, channels, kernel, stride, Padding::kCentred),
                          {.scale = true});
  };
  for (const int stride : {2, 1}) {
    const Tensor shortcut = stride == 2 ? conv_bn(x, 2 * width, 1, stride) : x;
    x = net.relu(conv_bn(net.relu(conv_bn(x, width, 1, stride)), width, 3, 1));
    x = net.relu(net.add(shortcut, conv_bn(x, 2 * width, 1, 1)));
  }
  return x;
}

inline Layers depthwise(Size kernel, int stride, bool bias = false) {
  return [=](Builder& net, Tensor x) { return net.depthwise_conv(x, kernel, stride, bias); };
}

/// Alone and fused with a norm, on values that reach past 6.
inline Layers activation(const char* activation) {
  return [=](Builder& net, Tensor x) {
    for (int doubling = 0; doubling < 3; ++doubling) x = net.add(x, x);
    return net.add(net.activate(activation, x), net.activate(activation, net.batch_norm(x, {})));
  };
}

inline Tensor squeeze_and_excite(Builder& net, Tensor x) {
  x = net.activate("silu", net.batch_norm(x, {.scale = true}));
  const Tensor squeezed = net.activate("sigmoid", net.dense(net.global_avg_pool(x), 6));
  return net.multiply(x, net.activate("sigmoid", net.dense(squeezed, x.shape.channels)));
}

inline std::vector<Case> all_cases() {
  using enum Padding;
  using B = Builder&;
  return {
      {"conv_1x1", convolution(32, 1), true},
      {"conv_1x1_stride_2", convolution(48, 1, 2), true},
      {"conv_3x3", convolution(48, 3), true},
      {"conv_3x3_valid", convolution(16, 3, 1, kValid), true},
      {"conv_3x3_stride_2", convolution(16, 3, 2), true},
      {"conv_3x3_odd_width", convolution(7, 3), true},
      {"conv_5x5", convolution(32, 5), true},
      {"conv_1x7", convolution(16, {1, 7}), true},
      {"conv_7x1", convolution(16, {7, 1}), true},
      {"conv_1x3", convolution(16, {1, 3}), true},
      {"conv_7x7_stride_2", convolution(16, 7, 2, kCentred), true},
      {"conv_relu", [](B net, Tensor x) { return net.relu(net.conv(x, 16, 3)); }, true},
      {"conv_relu_conv",
       [](B net, Tensor x) { return net.relu(net.conv(net.relu(net.conv(x, 16, 3)), 32, 3)); },
       true},
      {"conv_relu_max_pool",
       [](B net, Tensor x) { return net.max_pool(net.relu(net.conv(x, 16, 3)), 2, 2); }, true},
      {"dense_relu_dropout",
       [](B net, Tensor x) { return net.dropout(net.relu(net.dense(net.flatten(x), 37))); }, true},
      {"dense_wide", [](B net, Tensor x) { return net.relu(net.dense(net.flatten(x), 128)); },
       true},
      {"depthwise_3x3", depthwise(3, 1), true},
      {"depthwise_3x3_stride_2", depthwise(3, 2), true},
      {"depthwise_5x5_stride_2", depthwise(5, 2), true},
      {"depthwise_7x7_bias", depthwise(7, 1, true), true},
      {"depthwise_2x4_stride_3", depthwise({2, 4}, 3), true},
      {"squeeze_and_excite", squeeze_and_excite, true},
      {"relu6", activation("relu6")},
      {"silu", activation("silu")},
      {"gelu", activation("gelu")},
      {"gelu_tanh", activation("gelu_tanh")},
      {"layer_norm", [](B net, Tensor x) { return net.layer_norm(x, 1e-2); }},
      {"layer_scale", [](B net, Tensor x) { return net.layer_scale(x); }},
      {"stochastic_depth",
       [](B net, Tensor x) { return net.add(x, net.stochastic_depth(x, 0.5)); }},
      {"branches", branches, true},
      {"bottlenecks", bottlenecks, true},
      {"batch_norm", [](B net, Tensor x) { return net.batch_norm(x, {.scale = true}); }},
      {"batch_norm_relu", [](B net, Tensor x) { return net.relu(net.batch_norm(x, {})); }},
      {"residual", residual},
      {"relu", [](B net, Tensor x) { return net.relu(x); }},
      {"add_relu",
       [](B net, Tensor x) { return net.relu(net.add(x, net.avg_pool(x, 3, 1, kSame))); }},
      {"add_to_itself", [](B net, Tensor x) { return net.add(x, x); }},
      {"concat",
       [](B net, Tensor x) {
         return net.concat({x, net.relu(x), x});
       }},
      {"pad_channels", [](B net, Tensor x) { return net.pad_channels(x, 8, 8); }},
      {"pad_channels_within_a_vector", [](B net, Tensor x) { return net.pad_channels(x, 3, 13); }},
      {"pad_channels_to_an_odd_width", [](B net, Tensor x) { return net.pad_channels(x, 0, 5); }},
      {"avg_pool_1x1_stride_2", [](B net, Tensor x) { return net.avg_pool(x, 1, 2); }},
      {"max_pool_2x2", [](B net, Tensor x) { return net.max_pool(x, 2, 2); }},
      {"max_pool_3x3_same", [](B net, Tensor x) { return net.max_pool(x, 3, 2, kSame); }},
      {"avg_pool_3x3_same", [](B net, Tensor x) { return net.avg_pool(x, 3, 1, kSame); }},
      {"avg_pool_5x5_stride_3", [](B net, Tensor x) { return net.avg_pool(x, 5, 3); }},
      {"global_avg_pool", [](B net, Tensor x) { return net.global_avg_pool(x); }},
      {"dropout", [](B net, Tensor x) { return net.dropout(x, 0.3); }},
  };
}

inline Case find_case(const std::string& name) {
  const std::vector<Case> cases = all_cases();
  return *std::ranges::find(cases, name, &Case::name);
}

inline std::string case_name(const ::testing::TestParamInfo<Case>& info) { return info.param.name; }

}  // namespace cnnbench::testing
