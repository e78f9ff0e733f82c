#pragma once

#include <algorithm>
#include <cmath>

#include "engine/backends/gpu/kernels/pack.hpp"
#include "engine/graph/shape.hpp"

// Each thread gathers for the pixels that it writes, so no pass needs atomics.
namespace cnnbench::gpu {

struct Slide {
  Shape in;
  Shape out;
  Window window;

  struct Pixel {
    int image;
    int y;
    int x;
  };

  struct Span {
    int begin;
    int end;
  };

  __device__ static Pixel pixel_at(const Shape& shape, unsigned row) {
    const unsigned line = row / shape.width;
    const unsigned image = line / shape.height;
    return {static_cast<int>(image), static_cast<int>(line - image * shape.height),
            static_cast<int>(row - line * shape.width)};
  }

  /// The input positions under the window at `output`.
  __device__ static Span inputs_of(const Axis& axis, int output, int size) {
    return {std::max(axis.origin(output), 0), std::min(axis.origin(output) + axis.kernel, size)};
  }

  /// The outputs whose windows cover `input`.
  __device__ static Span outputs_of(const Axis& axis, int input, int size) {
    const unsigned padded = input + axis.pad_before;
    const unsigned past = std::max(input + axis.pad_before - axis.kernel + axis.stride, 0);
    return {static_cast<int>(past / axis.stride),
            std::min(static_cast<int>(padded / axis.stride) + 1, size)};
  }

  __device__ int tap(int out_y, int out_x, int in_y, int in_x) const {
    return (in_y - window.rows.origin(out_y)) * window.columns.kernel + in_x -
           window.columns.origin(out_x);
  }

  __device__ float share(int out_y, int out_x) const {
    const Span ys = inputs_of(window.rows, out_y, in.height);
    const Span xs = inputs_of(window.columns, out_x, in.width);
    return 1.0F / static_cast<float>((ys.end - ys.begin) * (xs.end - xs.begin));
  }

  /// Calls `visit(row, y, x)` for the input pixels under one window.
  template <class Visit>
  __device__ void each_input(Pixel at, Visit visit) const {
    each(in, at.image, inputs_of(window.rows, at.y, in.height),
         inputs_of(window.columns, at.x, in.width), visit);
  }

  /// The same for the output pixels that one input reaches.
  template <class Visit>
  __device__ void each_output(Pixel at, Visit visit) const {
    each(out, at.image, outputs_of(window.rows, at.y, out.height),
         outputs_of(window.columns, at.x, out.width), visit);
  }

  template <class Visit>
  __device__ static void each(const Shape& shape, int image, Span ys, Span xs, Visit visit) {
#pragma unroll 1
    for (int y = ys.begin; y < ys.end; ++y) {
#pragma unroll 1
      for (int x = xs.begin; x < xs.end; ++x)
        visit((image * shape.height + y) * shape.width + x, y, x);
    }
  }
};

/// A byte for each value of a pack: the tap that won.
template <class T>
using Winners = std::conditional_t<kLanes<T> == 8, std::uint64_t, std::uint32_t>;

struct MaxPool {
  Extent extent;
  Slide slide;
  const Pack* x;
  Pack* y;
  void* winners;  ///< or null

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    rows.each([&](int row) {
      const Slide::Pixel at = Slide::pixel_at(slide.out, row);
      Floats<T> best;
      std::array<int, kLanes<T>> taps{};
      for_each_lane<T>([&](int i) { best[i] = -INFINITY; });
      slide.each_input(at, [&](int from, int in_y, int in_x) {
        const Floats<T> values = unpack<T>(Pack(x[extent.at(from, pack)]));
        const int tap = slide.tap(at.y, at.x, in_y, in_x);
        for_each_lane<T>([&](int i) {
          if (values[i] <= best[i]) return;
          best[i] = values[i];
          taps[i] = tap;
        });
      });
      y[extent.at(row, pack)] = packed<T>(best);
      if (winners == nullptr) return;
      Winners<T> bytes = 0;
      for_each_lane<T>([&](int i) { bytes |= static_cast<Winners<T>>(taps[i]) << 8 * i; });
      static_cast<Winners<T>*>(winners)[extent.at(row, pack)] = bytes;
    });
  }
};

struct MaxPoolGradient {
  Extent extent;
  Slide slide;
  const Pack* dy;
  Pack* dx;
  const void* winners;

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    rows.each([&](int row) {
      const Slide::Pixel at = Slide::pixel_at(slide.in, row);
      Floats<T> total{};
      slide.each_output(at, [&](int from, int out_y, int out_x) {
        const Winners<T> bytes = static_cast<const Winners<T>*>(winners)[extent.at(from, pack)];
        const Floats<T> values = unpack<T>(Pack(dy[extent.at(from, pack)]));
        const int tap = slide.tap(out_y, out_x, at.y, at.x);
        for_each_lane<T>([&](int i) {
          if (static_cast<int>(bytes >> 8 * i & 0xFFU) == tap) total[i] += values[i];
        });
      });
      dx[extent.at(row, pack)] = packed<T>(total);
    });
  }
};

struct AvgPool {
  Extent extent;
  Slide slide;
  const Pack* x;
  Pack* y;

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    rows.each([&](int row) {
      const Slide::Pixel at = Slide::pixel_at(slide.out, row);
      const float share = slide.share(at.y, at.x);
      Floats<T> total{};
      slide.each_input(at, [&](int from, int /*y*/, int /*x*/) {
        const Floats<T> values = unpack<T>(Pack(x[extent.at(from, pack)]));
        for_each_lane<T>([&](int i) { total[i] += share * values[i]; });
      });
      y[extent.at(row, pack)] = packed<T>(total);
    });
  }
};

struct AvgPoolGradient {
  Extent extent;
  Slide slide;
  const Pack* dy;
  Pack* dx;

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    rows.each([&](int row) {
      Floats<T> total{};
      slide.each_output(Slide::pixel_at(slide.in, row), [&](int from, int out_y, int out_x) {
        const Floats<T> values = unpack<T>(Pack(dy[extent.at(from, pack)]));
        const float share = slide.share(out_y, out_x);
        for_each_lane<T>([&](int i) { total[i] += share * values[i]; });
      });
      dx[extent.at(row, pack)] = packed<T>(total);
    });
  }
};

/// Writes the values under each window as one row. `slide.out` has as many channels as that takes.
struct Unfold {
  Extent extent;
  Slide slide;
  const void* x;
  int stored_channels;  ///< of `x`
  Pack* y;

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    constexpr int kOutside = 1 << 20;
    std::array<int, kLanes<T>> down;
    std::array<int, kLanes<T>> across;
    std::array<int, kLanes<T>> offsets;
    for_each_lane<T>([&](int i) {
      const int column = pack * kLanes<T> + i;
      const int tap = column / slide.in.channels;
      const int row = tap / slide.window.columns.kernel;
      down[i] = column < slide.out.channels ? row : kOutside;
      across[i] = tap % slide.window.columns.kernel;
      offsets[i] =
          (row * slide.in.width + across[i]) * stored_channels + column % slide.in.channels;
    });
    const auto load = [&](int row) {
      const Slide::Pixel at = Slide::pixel_at(slide.out, row);
      const int top = slide.window.rows.origin(at.y);
      const int left = slide.window.columns.origin(at.x);
      const T* corner = static_cast<const T*>(x) +
                        std::int64_t{(at.image * slide.in.height + top) * slide.in.width + left} *
                            stored_channels;
      Floats<T> values;
      for_each_lane<T>([&](int i) {
        const bool inside =
            static_cast<unsigned>(top + down[i]) < static_cast<unsigned>(slide.in.height) &&
            static_cast<unsigned>(left + across[i]) < static_cast<unsigned>(slide.in.width);
        values[i] = inside ? static_cast<float>(corner[offsets[i]]) : 0;
      });
      return values;
    };
    rows.batched<2>(load, [&](int row, const Floats<T>& values) {
      y[extent.at(row, pack)] = packed<T>(values);
    });
  }
};

}  // namespace cnnbench::gpu
