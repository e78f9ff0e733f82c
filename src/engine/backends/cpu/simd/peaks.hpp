#pragma once

#include <cstdint>

namespace cnnbench::cpu::simd {

/// Runs independent multiply-adds in registers, and returns how many FLOPs that was.
double spin_multiply_adds(std::int64_t rounds);

/// `y += x`, which reads two floats and writes one for each element.
void stream_add(const float* x, float* y, std::int64_t count);

/// `a = b + 3 c`, with ordinary stores.
void stream_triad(float* a, const float* b, const float* c, std::int64_t count);

}  // namespace cnnbench::cpu::simd
