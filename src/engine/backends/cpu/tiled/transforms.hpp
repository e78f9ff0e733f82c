#pragma once

#include "engine/backends/cpu/simd/product.hpp"
#include "engine/backends/cpu/team.hpp"
#include "engine/backends/cpu/tiled/tiling.hpp"

// Moves values between tensors and matrices, one matrix for each point. All ranges are in blocks,
// and the matrices hold just those ranges.
namespace cnnbench::cpu::simd {

/// Gives matrices of tiles by channels. The tiles are inputs, or else gradients of outputs.
void gather_tiles(const tiled::Tiles& from, bool inputs, Range tiles, Range channels,
                  const Blocks& to);

struct Finish {
  const float* bias = nullptr;
  bool relu = false;
};

void scatter_tiles(const Blocks& from, Range tiles, Range channels, const tiled::Tiles& to,
                   const Finish& finish);

/// A convolution's weights or their gradient: one matrix of inputs by outputs for each tap.
struct Taps {
  Blocks blocks;
  tiled::Tiling tiling;
  bool reversed = false;  ///< as the input's gradient needs them: turned round, and transposed
};

void expand_weights(const Taps& from, Range rows, Range columns, const Blocks& to);

void reduce_weights(const Blocks& from, Range rows, Range columns, const Taps& to, bool accumulate);

}  // namespace cnnbench::cpu::simd
