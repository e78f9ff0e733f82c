#pragma once

#include "base/random.hpp"
#include "engine/backends/gpu/kernels/pack.hpp"

// Kernels for trying other work out. They take any number of packs, in rows of `kTilePacks`.
namespace cnnbench::gpu {

/// Zeros take less power than real values, so whatever is timed runs on these.
struct Noise {
  Extent extent;
  std::int64_t packs;
  Pack* y;
  int stream;

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    rows.each([&](int row) {
      const std::int64_t at = extent.at(row, pack);
      Floats<T> values;
      for_each_lane<T>([&](int i) { values[i] = uniform(stream, at * kLanes<T> + i) / 8; });
      if (at < packs) y[at] = packed<T>(values);
    });
  }
};

/// A few sums under random weights. Two tensors' sums lie about as far apart as they do.
struct Fingerprint {
  Extent extent;
  std::int64_t packs;
  const Pack* x;
  float* totals;

  template <class T>
  __device__ Sums<T> run(int pack, Rows rows) const {
    Sums<T> sums;
    rows.each([&](int row) {
      const std::int64_t at = extent.at(row, pack);
      if (at >= packs) return;
      const Floats<T> values = unpack<T>(Pack(x[at]));
      const float weight = uniform(~0U, at);
      for_each_lane<T>([&](int i) { sums.first[i] += weight * values[i]; });
    });
    return sums;
  }

  template <class T>
  __device__ void finish(int c, float sum, float /*unused*/) const {
    totals[c] = sum;
  }
};

}  // namespace cnnbench::gpu
