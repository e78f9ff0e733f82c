// Winograd's transforms on vectors of channels. Compiled once for each instruction set.
#if defined(CNNBENCH_TILED_LINES) == defined(HWY_TARGET_TOGGLE)
#ifdef CNNBENCH_TILED_LINES
#undef CNNBENCH_TILED_LINES
#else
#define CNNBENCH_TILED_LINES
#endif

#include <algorithm>
#include <utility>

#include "engine/backends/cpu/simd/lanes-inl.hpp"
#include "engine/backends/cpu/tiled/matrices.hpp"
#include "engine/backends/cpu/tiled/tiling.hpp"

HWY_BEFORE_NAMESPACE();
namespace cnnbench::cpu::simd::HWY_NAMESPACE {

/// A small grid of vectors. Steps are in elements.
template <class T>
struct GridOf {
  T* data;
  std::int64_t down;
  std::int64_t across;

  T* at(std::int64_t y, std::int64_t x) const { return data + y * down + x * across; }
  GridOf turned() const { return {data, across, down}; }
};
using Grid = GridOf<float>;

struct Scratch {
  alignas(64) float values[tiled::kMostPoints * tiled::kMostPoints * kLanes];

  Grid grid() { return {values, tiled::kMostPoints * kLanes, kLanes}; }
};

enum class Map { kInput, kOutputGradient, kWeights, kOutput, kWeightGradient };

/// A sum whose weights are known to the compiler, so that zeros and ones cost nothing.
struct Combination {
  HWY_INLINE Combination() : total(hn::Zero(d)) {}

  hn::ScalableTag<float> d;
  Vector total;
  bool started = false;

  HWY_INLINE void add(float weight, Vector value) {
    if (weight == 0) return;
    if (started) {
      total = weight == 1 ? hn::Add(total, value) : hn::MulAdd(hn::Set(d, weight), value, total);
    } else {
      total = weight == 1 ? value : hn::Mul(hn::Set(d, weight), value);
    }
    started = true;
  }
};

/// Takes each row of `from` from `kTerms` values to one for each point.
template <int kPoints, int kTerms, Map kMap>
void to_points(const Grid& source, const Grid& target, int rows) {
  static constexpr tiled::Matrix kMatrix =
      kMap == Map::kInput ? tiled::interpolation(kPoints)
                          : tiled::evaluation(kPoints, kTerms, kMap == Map::kWeights);
  const hn::ScalableTag<float> d;
  const Grid from = source;
  const Grid to = target;
  for (int row = 0; row < rows; ++row) {
    Vector in[kTerms];
#pragma GCC unroll 12
    for (int term = 0; term < kTerms; ++term) in[term] = load(d, from.at(row, term));
#pragma GCC unroll 12
    for (int point = 0; point < kPoints; ++point) {
      if (point % 2 == 1 && kMatrix.mirrored[point - 1]) continue;
      Combination even;
      Combination odd;
#pragma GCC unroll 12
      for (int term = kTerms - 1; term >= 0; --term) {
        const float weight = kMatrix.values[point][term];
        kMatrix.mirrored[point] && term % 2 == 1 ? odd.add(weight, in[term])
                                                 : even.add(weight, in[term]);
      }
      store(odd.started ? hn::Add(even.total, odd.total) : even.total, d, to.at(row, point));
      if (kMatrix.mirrored[point]) store(hn::Sub(even.total, odd.total), d, to.at(row, point + 1));
    }
  }
}

/// The transpose of `to_points`.
template <int kPoints, int kTerms, Map kMap>
void from_points(const Grid& source, const Grid& target, int rows) {
  static constexpr tiled::Matrix kMatrix =
      tiled::evaluation(kPoints, kTerms, kMap == Map::kWeightGradient);
  const hn::ScalableTag<float> d;
  const Grid from = source;
  const Grid to = target;
  for (int row = 0; row < rows; ++row) {
    Combination out[kTerms];
#pragma GCC unroll 12
    for (int point = kPoints - 1; point >= 0; --point) {
      if (point % 2 == 1 && kMatrix.mirrored[point - 1]) continue;
      Vector even = load(d, from.at(row, point));
      Vector odd = even;
      if (kMatrix.mirrored[point]) {
        const Vector mirror = load(d, from.at(row, point + 1));
        even = hn::Add(even, mirror);
        odd = hn::Sub(odd, mirror);
      }
#pragma GCC unroll 12
      for (int term = 0; term < kTerms; ++term)
        out[term].add(kMatrix.values[point][term], term % 2 == 0 ? even : odd);
    }
#pragma GCC unroll 12
    for (int term = 0; term < kTerms; ++term) store(out[term].total, d, to.at(row, term));
  }
}

/// One map along one axis. A filter of one point has no function.
struct Line {
  void (*function)(const Grid&, const Grid&, int) = nullptr;
  int inputs = 1;
  int outputs = 1;
};

template <std::size_t kIndex = 0>
Line find_line(tiled::Filter filter, Map map) {
  if constexpr (kIndex == tiled::kFilters.size()) {
    return {};
  } else {
    if (filter != tiled::kFilters[kIndex]) return find_line<kIndex + 1>(filter, map);
    constexpr int kPoints = tiled::kFilters[kIndex].points;
    constexpr int kKernel = tiled::kFilters[kIndex].kernel;
    constexpr int kOutputs = tiled::kFilters[kIndex].outputs();
    using enum Map;
    constexpr std::array<Line, 5> kLines{
        {{to_points<kPoints, kPoints, kInput>, kPoints, kPoints},
         {to_points<kPoints, kOutputs, kOutputGradient>, kOutputs, kPoints},
         {to_points<kPoints, kKernel, kWeights>, kKernel, kPoints},
         {from_points<kPoints, kOutputs, kOutput>, kPoints, kOutputs},
         {from_points<kPoints, kKernel, kWeightGradient>, kPoints, kKernel}}};
    return kLines[static_cast<int>(map)];
  }
}

/// One map along both axes.
struct Transform {
  Transform(const tiled::Tiling& tiling, Map map)
      : rows(find_line(tiling.rows, map)), columns(find_line(tiling.columns, map)) {}

  HWY_INLINE void operator()(const Grid& from, const Grid& to) {
    if (rows.function == nullptr) return columns.function(from, to, 1);
    if (columns.function == nullptr) return rows.function(from.turned(), to.turned(), 1);
    columns.function(from, between.grid(), rows.inputs);
    rows.function(between.grid().turned(), to.turned(), columns.outputs);
  }

  /// The vectors of all points at one place in a block.
  Grid points(float* first, std::int64_t matrix_step) const {
    return {first, std::max(columns.inputs, columns.outputs) * matrix_step, matrix_step};
  }

  Line rows;
  Line columns;
  Scratch between;
};

}  // namespace cnnbench::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
