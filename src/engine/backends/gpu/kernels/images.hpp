#pragma once

#include "engine/backends/gpu/kernels/pack.hpp"
#include "engine/graph/shape.hpp"

// Kernels for tensors whose pixels may be less than a pack. Their extents only count items.
namespace cnnbench::gpu {

inline Extent flat_extent(std::int64_t items) {
  return {static_cast<int>((items - 1) / kTilePacks + 1), kTilePacks};
}

/// From fp32 to the working type, with its padding.
struct TakeImages {
  Extent extent;
  std::int64_t pixels;
  int channels;
  int stored_channels;
  const float* x;
  void* y;

  template <class T>
  __device__ void run(int item, Rows rows) const {
    rows.each([&](int row) {
      const std::int64_t pixel = extent.at(row, item);
      for (int c = 0; c < stored_channels && pixel < pixels; ++c)
        static_cast<T*>(y)[pixel * stored_channels + c] =
            T(c < channels ? x[pixel * channels + c] : 0.0F);
    });
  }
};

/// Surrounds images with zeros. The shapes count words in place of channels.
struct AddMargin {
  using Word = uint2;

  Extent extent;
  std::int64_t words;
  Shape from;
  Shape to;
  int top;
  int left;
  const Word* x;
  Word* y;

  template <class T>
  __device__ void run(int item, Rows rows) const {
    rows.each([&](int row) {
      const std::int64_t at = extent.at(row, item);
      if (at >= words) return;
      const auto pixel = static_cast<int>(at / to.channels);
      const int column = pixel % to.width - left;
      const int line = pixel / to.width % to.height - top;
      const std::int64_t image = pixel / to.width / to.height;
      const bool inside = column >= 0 && column < from.width && line >= 0 && line < from.height;
      y[at] = inside ? x[((image * from.height + line) * from.width + column) * to.channels +
                         at % to.channels]
                     : Word{};
    });
  }
};

}  // namespace cnnbench::gpu
