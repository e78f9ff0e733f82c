#pragma once

#include <cmath>

#include "engine/backends/gpu/kernels/pack.hpp"
#include "engine/graph/activation.hpp"

namespace cnnbench::gpu {

// The exact division and exponential would make these kernels slower than memory.
__device__ inline float logistic(float x) { return fast_divide(1, 1 + fast_exp(-x)); }

__device__ inline float share_below(float x) { return 0.5F + 0.5F * erff(x * 0.70710678F); }

template <class T>
__device__ void apply_activation(Activation activation, Floats<T>& x) {
  if (activation == Activation::kRelu6)
    for_each_lane<T>([&](int i) { x[i] = x[i] > 6 ? 6 : rectified(x[i]); });
  if (activation == Activation::kSilu) for_each_lane<T>([&](int i) { x[i] *= logistic(x[i]); });
  if (activation == Activation::kGelu) for_each_lane<T>([&](int i) { x[i] *= share_below(x[i]); });
  if (activation == Activation::kSigmoid) for_each_lane<T>([&](int i) { x[i] = logistic(x[i]); });
}

/// Multiplies a gradient by the activation's slope at `x`.
template <class T>
__device__ void apply_slope(Activation activation, const Floats<T>& x, Floats<T>& gradient) {
  if (activation == Activation::kRelu6) {
    for_each_lane<T>([&](int i) { gradient[i] = x[i] > 0 && x[i] < 6 ? gradient[i] : 0; });
  } else if (activation == Activation::kGelu) {
    for_each_lane<T>([&](int i) {
      gradient[i] *= share_below(x[i]) + 0.39894228F * x[i] * expf(-0.5F * x[i] * x[i]);
    });
  } else {
    for_each_lane<T>([&](int i) {
      const float value = logistic(x[i]);
      const float slope = value - value * value;
      gradient[i] *= activation == Activation::kSilu ? value + x[i] * slope : slope;
    });
  }
}

/// An activation's value, or with `dy` its gradient.
struct ActivationMap {
  Extent extent;
  Activation activation;
  int channels;  ///< the padding after them stays zero, whatever the activation makes of zero
  const Pack* x;
  const Pack* dy;
  Pack* result;

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    const auto load = [&](int row) {
      const std::int64_t at = extent.at(row, pack);
      return Terms::Loaded{x[at], dy != nullptr ? dy[at] : Pack{}};
    };
    rows.batched<2>(load, [&](int row, const Terms::Loaded& loaded) {
      Floats<T> values = unpack<T>(dy != nullptr ? loaded.second : loaded.first);
      dy != nullptr ? apply_slope<T>(activation, unpack<T>(loaded.first), values)
                    : apply_activation<T>(activation, values);
      for_each_lane<T>([&](int i) { values[i] = pack * kLanes<T> + i < channels ? values[i] : 0; });
      result[extent.at(row, pack)] = packed<T>(values);
    });
  }
};

}  // namespace cnnbench::gpu
