#pragma once

#include <vector>

#include "engine/backends/cpu/simd/prefetcher.hpp"
#include "engine/backends/cpu/storage.hpp"

namespace cnnbench::cpu::direct {

struct Point {
  int y = 0;
  int x = 0;
};

/// The pixels of a tensor that a convolution visits. Its places are numbered by image, row and
/// column of a grid, and at each it visits one pixel for each tap.
class Walk {
 public:
  /// Place (y, x) visits (y, x) times `stride`, plus each of `taps`.
  Walk(const Storage& storage, int buffer, Point grid, Point stride, std::vector<Point> taps);

  std::int64_t places() const { return std::int64_t{layout_.batch} * grid_.y * grid_.x; }
  std::int64_t taps() const { return std::ssize(taps_); }
  /// A group is one vector of channels.
  std::int64_t groups() const { return layout_.shape.channels / lanes_; }
  std::int64_t group_bytes() const { return layout_.offset(0, 0, lanes_) * element_bytes_; }

  /// Fills a row of `length` addresses for each tap. Padding, and what follows `places`, is zeros.
  void locate(Range places, std::int64_t length, std::vector<std::byte*>& table) const;

  void foresee(Range places, Range groups, simd::Prefetcher& prefetcher) const;

 private:
  template <class Visit>
  void for_rows(Range places, Visit visit) const;

  Layout layout_;
  std::byte* data_;
  std::byte* zeros_;
  std::int64_t element_bytes_;
  std::int64_t lanes_;
  Point grid_;
  Point stride_;
  std::vector<Point> taps_;
};

/// What a thread keeps from run to run, so that a step allocates nothing.
struct Scratch {
  std::vector<std::byte*> sources;
  std::vector<std::byte*> targets;
  simd::Prefetcher prefetcher;
};

/// Part of a pass, as a convolution in its own right.
struct Phase {
  Walk source;
  Walk target;
  std::vector<int> weight_taps;  ///< which of the layer's taps each of the source's is
};

/// The forward pass, from one buffer to another.
Phase forward_phase(const Storage& storage, const Window& window, int input, int output);

/// Under a stride the input's pixels meet different taps, so each kind of pixel has a phase. Those
/// that meet no tap have none.
std::vector<Phase> input_gradient_phases(const Storage& storage, const Call& call);

}  // namespace cnnbench::cpu::direct
