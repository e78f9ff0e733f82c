#pragma once

#include <cstdint>

// Matrix products in fp32 on square blocks, each one vector wide.
namespace cnnbench::cpu::simd {

/// The floats in a vector of our own kernels, and so the side of a block.
int lanes();
const char* target_name();

/// Several matrices of one shape. Steps are in floats, from block to block.
struct Blocks {
  float* data = nullptr;
  std::int64_t row_step = 0;
  std::int64_t column_step = 0;
  std::int64_t matrix_step = 0;

  float* at(std::int64_t row, std::int64_t column, std::int64_t matrix = 0) const {
    return data + row * row_step + column * column_step + matrix * matrix_step;
  }
  Blocks from(std::int64_t row, std::int64_t column) const {
    return {at(row, column), row_step, column_step, matrix_step};
  }
};

/// `c = a b` for each of `count` triples of matrices. Sizes are in blocks.
struct Product {
  Blocks a;
  Blocks b;
  Blocks c;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  std::int64_t count = 1;
  bool transpose_a = false;  ///< `a` is stored as depth by rows
  bool accumulate = false;   ///< add to `c`
};

/// Runs on the calling thread. It fetches each part of `a` and `b` while it works on the part
/// before.
void multiply(const Product& product);

}  // namespace cnnbench::cpu::simd
