#pragma once

#include <cmath>

#include "engine/backends/gpu/kernels/pack.hpp"

namespace cnnbench::gpu {

constexpr int kSoftmaxParts = 16;

/// Of some of an image's logits: the largest, and the sum of `exp(logit - largest)`.
struct SoftmaxPart {
  float largest;
  float total;
};

struct Logits {
  const Pack* values;
  Extent extent;
  int classes;
};

/// Its extent is images by `kSoftmaxParts`.
struct SoftmaxParts {
  Extent extent;
  Logits logits;
  SoftmaxPart* parts;

  template <class T>
  __device__ void run(int part, Rows rows) const {
    rows.each([&](int image) {
      SoftmaxPart own{-3e38F, 0};
      for (int pack = part; pack < logits.extent.packs; pack += kSoftmaxParts) {
        Floats<T> values = unpack<T>(Pack(logits.values[logits.extent.at(image, pack)]));
        float largest = own.largest;
        for_each_lane<T>([&](int i) {
          if (pack * kLanes<T> + i >= logits.classes) values[i] = -INFINITY;
          largest = fmaxf(largest, values[i]);
        });
        own = {largest, own.total * expf(own.largest - largest)};
        for_each_lane<T>([&](int i) { own.total += expf(values[i] - largest); });
      }
      parts[extent.at(image, part)] = own;
    });
  }
};

/// The mean cross-entropy, and its gradient times the loss scale.
struct Loss {
  Extent extent;
  Logits logits;
  const SoftmaxPart* parts;
  const int* labels;
  Pack* gradient;  ///< or null
  float global_batch;
  StepState* state;

  template <class T>
  __device__ Sums<T> run(int pack, Rows rows) const {
    Sums<T> sums;
    const float weight = state->loss_scale / global_batch;
    rows.each([&](int image) {
      const SoftmaxPart* own = parts + std::int64_t{image} * kSoftmaxParts;
      float largest = own[0].largest;
      for (int i = 1; i < kSoftmaxParts; ++i) largest = fmaxf(largest, own[i].largest);
      float total = 0;
      for (int i = 0; i < kSoftmaxParts; ++i)
        total += own[i].total * expf(own[i].largest - largest);
      const int label = labels[image];
      const Pack* row = logits.values + extent.at(image, 0);
      const auto wanted = static_cast<float>(reinterpret_cast<const T*>(row)[label]);
      sums.first[0] += largest - wanted + logf(total);
      if (gradient == nullptr) return;
      Floats<T> values = unpack<T>(Pack(row[pack]));
      for_each_lane<T>([&](int i) {
        const int k = pack * kLanes<T> + i;
        const float probability = k < logits.classes ? expf(values[i] - largest) / total : 0;
        values[i] = weight * (k == label ? probability - 1 : probability);
      });
      gradient[extent.at(image, pack)] = packed<T>(values);
    });
    return sums;
  }

  template <class T>
  __device__ void finish(int channel, float sum, float /*unused*/) const {
    if (channel == 0) state->loss = sum / static_cast<float>(extent.rows);
  }
};

}  // namespace cnnbench::gpu
