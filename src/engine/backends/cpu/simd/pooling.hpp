#pragma once

#include <cstdint>
#include <vector>

#include "engine/graph/graph.hpp"

namespace cnnbench::cpu::simd {

/// A source pixel that bears on a target pixel.
struct PoolTap {
  std::int64_t offset;  ///< in the source's plane
  int number;           ///< its place in the window
  float share;          ///< of an average
};

/// The taps of each pixel in a plane of the target. Working them out would take longer than
/// pooling.
struct PoolTaps {
  /// Going backward the target is the large side.
  PoolTaps(const Window& window, Shape large, int block, bool backward);

  std::vector<PoolTap> taps;
  std::vector<std::int64_t> starts;  ///< of each pixel's taps, and the end of the last's
};

struct Pooling {
  PoolTaps table;
  Shape source_plane;  ///< its channels are one block
  Shape target_plane;
  bool bf16;
  bool maximum;  ///< else the average
  bool backward;
  const void* source;
  void* target;
  std::uint8_t* winners;  ///< the tap that gave each maximum; may be null going forward
};

/// Computes one row of one plane of the target. Going backward it gathers, so that no two threads
/// write the same value.
void pool_row(const Pooling& task, std::int64_t plane, int row);

}  // namespace cnnbench::cpu::simd
