#pragma once

#include <vector>

#include "engine/backends/cpu/simd/channels.hpp"
#include "engine/backends/cpu/tiled/division.hpp"

namespace cnnbench::cpu::tiled {

/// Parts that differ only in their tiles each fill a copy of a weight gradient, to be summed.
class GradientCopies {
 public:
  GradientCopies(float* gradient, std::int64_t size, const Division& division)
      : size_(size), threads_(division.parts.volume()), copies_(division.parts.tiles, gradient) {}

  /// The room that all but the first take.
  std::int64_t floats() const { return (std::ssize(copies_) - 1) * size_; }

  /// Calls `fill(thread, its copy)` for every part.
  template <class Fill>
  void fill_and_sum(float* room, Fill fill) {
    constexpr std::int64_t kGrain = 16;  // the smallest block, and one cache line
    for (std::size_t i = 1; i < copies_.size(); ++i) copies_[i] = room + (i - 1) * size_;
    parallel_for(threads_, [&](std::int64_t thread) {
      fill(thread, static_cast<float*>(copies_[thread * std::ssize(copies_) / threads_]));
    });
    if (copies_.size() == 1) return;
    parallel_ranges(size_ / kGrain, [&](Range grains) {
      const std::int64_t count = grains.size() * kGrain;
      simd::sum({grains.begin * kGrain, count, count}, copies_, false, copies_[0]);
    });
  }

 private:
  std::int64_t size_;
  std::int64_t threads_;
  std::vector<void*> copies_;
};

}  // namespace cnnbench::cpu::tiled
