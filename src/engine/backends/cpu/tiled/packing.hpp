#pragma once

#include "engine/backends/cpu/tiled/transforms.hpp"

// Copies between a batch of flat vectors and a matrix of blocks. `columns` are blocks of the
// vectors, and the matrix holds just those.
namespace cnnbench::cpu::simd {

struct Rows {
  Elements values;
  std::int64_t count;
  std::int64_t width;
  bool transposed = false;  ///< in the matrix each vector is a column
};

/// Fills the last block up with zeros.
void pack_rows(const Rows& from, Range columns, const Blocks& to);

void unpack_rows(const Blocks& from, Range columns, const Rows& to, const Finish& finish);

}  // namespace cnnbench::cpu::simd
