#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"

namespace cnnbench::cpu::simd {

/// Positions [begin, end) along one axis.
struct Reach {
  int begin = 0;
  int end = 0;
};

/// Which inputs each output's window covers along one axis, and the reverse.
struct PoolAxis {
  PoolAxis(const Axis& window, int input_size);

  Axis axis;
  std::vector<Reach> inputs_of;
  std::vector<Reach> outputs_of;
  std::vector<float> share;  ///< for each output, one over the number of its inputs
};

struct Pooling {
  PoolAxis rows;
  PoolAxis columns;
  int block;
  bool bf16;
  bool maximum;   ///< else the average
  bool backward;  ///< from the pooled side to the large one
  const void* source;
  void* target;
  std::uint8_t* winners;  ///< the tap that gave each maximum; may be null going forward
};

/// Computes one row of one plane of the target. Going backward it gathers, so that no two threads
/// write the same value.
void pool_row(const Pooling& task, std::int64_t plane, int row);

}  // namespace cnnbench::cpu::simd
