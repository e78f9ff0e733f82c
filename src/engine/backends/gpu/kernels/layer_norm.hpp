#pragma once

#include <cmath>

#include "engine/backends/gpu/kernels/pack.hpp"

// Layer norm sums along rows. A first kernel leaves each row's sums in parts, and the next adds
// them.
namespace cnnbench::gpu {

constexpr int kRowParts = 4;

struct LayerNormInputs {
  Extent extent;
  int channels;
  float epsilon;
  const Pack* x;
  const Pack* dy;  ///< null going forward
  const float* scale;
  /// Of `x` about the row's first value: sums of it, its square, `dy * scale`, and that times it.
  float4* parts;

  template <class T>
  __device__ float pivot(int row) const {
    return static_cast<float>(*reinterpret_cast<const T*>(x + extent.at(row, 0)));
  }

  struct Row {
    float mean;
    float inverse;  ///< of the deviation
    float gradient;
    float correlation;
  };

  template <class T>
  __device__ Row statistics(int row) const {
    float4 sum{};
    for (int i = 0; i < kRowParts; ++i) {
      const float4 part = parts[std::int64_t{row} * kRowParts + i];
      sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
    }
    const float share = 1.0F / static_cast<float>(channels);
    const float mean = sum.x * share;
    const float inverse = 1 / sqrtf(rectified(sum.y * share - mean * mean) + epsilon);
    return {pivot<T>(row) + mean, inverse, sum.z * share, (sum.w - mean * sum.z) * share * inverse};
  }
};

/// Its extent is rows by `kRowParts`.
struct LayerNormParts {
  Extent extent;
  LayerNormInputs in;

  template <class T>
  __device__ void run(int part, Rows rows) const {
    rows.each([&](int row) {
      const float pivot = in.pivot<T>(row);
      float4 sum{};
      for (int pack = part; pack < in.extent.packs; pack += kRowParts) {
        const Floats<T> x = unpack<T>(Pack(in.x[in.extent.at(row, pack)]));
        const Floats<T> dy = unpack<T>(in.dy != nullptr ? in.dy[in.extent.at(row, pack)] : Pack{});
        const Floats<T> scale = in.dy != nullptr ? load_floats<T>(in.scale, pack) : Floats<T>{};
        for_each_lane<T>([&](int i) {
          const float value = pack * kLanes<T> + i < in.channels ? x[i] - pivot : 0;
          const float gradient = dy[i] * scale[i];
          sum = {sum.x + value, sum.y + value * value, sum.z + gradient, sum.w + gradient * value};
        });
      }
      in.parts[extent.at(row, part)] = sum;
    });
  }
};

struct LayerNormApply {
  Extent extent;
  LayerNormInputs in;
  const float* shift;
  Pack* y;

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    const Floats<T> scale = load_floats<T>(in.scale, pack);
    const Floats<T> shifts = load_floats<T>(shift, pack);
    rows.each([&](int row) {
      Floats<T> values = unpack<T>(Pack(in.x[extent.at(row, pack)]));
      const LayerNormInputs::Row own = in.statistics<T>(row);
      for_each_lane<T>(
          [&](int i) { values[i] = (values[i] - own.mean) * own.inverse * scale[i] + shifts[i]; });
      y[extent.at(row, pack)] = packed<T>(values);
    });
  }
};

struct LayerNormGradient {
  Extent extent;
  LayerNormInputs in;
  Pack* dx;
  float* scale_gradient;
  float* shift_gradient;

  template <class T>
  __device__ Sums<T> run(int pack, Rows rows) const {
    const Floats<T> scale = load_floats<T>(in.scale, pack);
    Sums<T> sums;
    rows.each([&](int row) {
      const Floats<T> x = unpack<T>(Pack(in.x[extent.at(row, pack)]));
      Floats<T> gradient = unpack<T>(Pack(in.dy[extent.at(row, pack)]));
      const LayerNormInputs::Row own = in.statistics<T>(row);
      for_each_lane<T>([&](int i) {
        const float standard = (x[i] - own.mean) * own.inverse;
        sums.first[i] += gradient[i];
        sums.second[i] += gradient[i] * standard;
        gradient[i] =
            own.inverse * (gradient[i] * scale[i] - own.gradient - standard * own.correlation);
        if (pack * kLanes<T> + i >= in.channels) gradient[i] = 0;
      });
      dx[extent.at(row, pack)] = packed<T>(gradient);
    });
    return sums;
  }

  template <class T>
  __device__ void finish(int c, float of_shift, float of_scale) const {
    shift_gradient[c] = of_shift;
    scale_gradient[c] = of_scale;
  }
};

}  // namespace cnnbench::gpu
