#pragma once

#include "engine/backends/gpu/kernels/pack.hpp"
#include "engine/ops/common/dropout_mask.hpp"

namespace cnnbench::gpu {

/// Gives each column of packs one set of factors. A tensor is `images` matrices of pixels by packs,
/// and the extent's columns are those of all the matrices in turn. For a layer scale there is one.
struct Factors {
  int packs;
  const Pack* given;   ///< for each image; or
  const float* scale;  ///< for all; or neither, for stochastic depth
  DropoutMask first_mask;
  const StepState* state;

  template <class T>
  __device__ Floats<T> of(int column) const {
    if (given != nullptr) return unpack<T>(Pack(given[column]));
    if (scale != nullptr) return load_floats<T>(scale, column);
    DropoutMask mask = first_mask;
    mask.set_step(state->steps);
    const auto kept = static_cast<float>(mask.draw(column / packs));
    Floats<T> all;
    for_each_lane<T>([&](int i) { all[i] = kept; });
    return all;
  }

  __device__ std::int64_t first_of(int column, Extent extent) const {
    return std::int64_t{column / packs} * extent.rows * packs + column % packs;
  }
};

struct Scale {
  Extent extent;
  Factors factors;
  const Pack* x;
  Pack* y;

  template <class T>
  __device__ void run(int column, Rows rows) const {
    const Floats<T> own = factors.of<T>(column);
    const std::int64_t first = factors.first_of(column, extent);
    const std::int64_t step = factors.packs;
    rows.batched<4>([&](int row) { return x[first + row * step]; },
                    [&](int row, const Pack& loaded) {
                      Floats<T> values = unpack<T>(loaded);
                      for_each_lane<T>([&](int i) { values[i] *= own[i]; });
                      y[first + row * step] = packed<T>(values);
                    });
  }
};

struct ScaleGradient {
  Extent extent;
  Factors factors;
  const Pack* dy;
  const Pack* x;
  Pack* dx;
  void* of_factors;  ///< in the type of the factors

  template <class T>
  __device__ Sums<T> run(int column, Rows rows) const {
    const Floats<T> own = factors.of<T>(column);
    const std::int64_t first = factors.first_of(column, extent);
    const std::int64_t step = factors.packs;
    Sums<T> sums;
    rows.batched<4>(
        [&](int row) {
          return Terms::Loaded{dy[first + row * step], x[first + row * step]};
        },
        [&](int row, const Terms::Loaded& loaded) {
          Floats<T> gradient = unpack<T>(loaded.first);
          const Floats<T> values = unpack<T>(loaded.second);
          for_each_lane<T>([&](int i) {
            sums.first[i] += gradient[i] * values[i];
            gradient[i] *= own[i];
          });
          dx[first + row * step] = packed<T>(gradient);
        });
    return sums;
  }

  template <class T>
  __device__ void finish(int c, float sum, float /*unused*/) const {
    if (factors.scale != nullptr) {
      static_cast<float*>(of_factors)[c] = sum;
    } else {
      static_cast<T*>(of_factors)[c] = T(sum);
    }
  }
};

}  // namespace cnnbench::gpu
