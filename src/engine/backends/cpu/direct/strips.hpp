#pragma once

#include <span>

#include "engine/backends/cpu/simd/prefetcher.hpp"
#include "engine/backends/cpu/tiled/transforms.hpp"

// The vector code of direct convolution. It reaches pixels through tables of their addresses, so
// strides, padding and the ends of images cost it nothing.
namespace cnnbench::cpu::simd {

/// The pixels whose sums are in registers at once.
constexpr int kStripRows = 6;

/// In vectors. With their operands the sums then fill the registers.
constexpr int widest_strip(int lanes) { return lanes == 16 ? 4 : 2; }

/// What some groups of source channels add to a few groups of target channels. In bf16 a block of
/// weights has half as many rows, of pairs.
struct Strip {
  std::int64_t pixels;
  std::span<std::byte* const> sources;  ///< for each tap, a row as long as `targets`
  std::span<std::byte* const> targets;  ///< a multiple of `kStripRows`
  std::int64_t source_group_bytes;
  std::int64_t target_group_bytes;
  Range inputs;
  Range outputs;
  Blocks weights;  ///< all of them, with a row for each tap of each source group
  bool bf16;
  float* sums;  ///< of the inputs before these
  bool last;    ///< the sums go to the targets
  Finish finish;
};

void convolve(const Strip& strip, const Prefetcher& prefetcher);

/// Makes one block of a strip's weights.
void prepare_weights(const float* from, bool transpose, bool bf16, float* to);

/// Copies the vector at `offset` bytes from each address. In bf16, two pixels make a row of pairs.
void pack_pixels(std::span<std::byte* const> pixels, std::int64_t offset, bool bf16, float* to);

}  // namespace cnnbench::cpu::simd
