#include "engine/backends/cpu/simd/peaks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/simd/peaks.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cnnbench::cpu::simd::HWY_NAMESPACE {

double spin_multiply_adds(std::int64_t rounds) {
  constexpr int kChains = 12;  // enough to hide the latency of two pipes, and few enough for AVX2
  const hn::ScalableTag<float> d;
  volatile float opaque = 0.5F;
  const auto half = hn::Set(d, opaque);
  hn::Vec<decltype(d)> chains[kChains];
  for (auto& chain : chains) chain = hn::Set(d, opaque);
  for (std::int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (auto& chain : chains) chain = hn::MulAdd(chain, half, half);
  }
#pragma GCC unroll 12
  for (auto& chain : chains) opaque = hn::GetLane(chain);
  return 2.0 * kChains * static_cast<double>(rounds * hn::Lanes(d));
}

void stream_add(const float* x, float* y, std::int64_t count) {
  for_lanes(count, [=](auto d, std::int64_t i) HWY_ATTR { accumulate(load(d, x + i), d, y + i); });
}

void stream_triad(float* a, const float* b, const float* c, std::int64_t count) {
  for_lanes(count, [=](auto d, std::int64_t i) HWY_ATTR {
    store(hn::MulAdd(hn::Set(d, 3), load(d, c + i), load(d, b + i)), d, a + i);
  });
}

}  // namespace cnnbench::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnnbench::cpu::simd {

HWY_EXPORT(spin_multiply_adds);
HWY_EXPORT(stream_add);
HWY_EXPORT(stream_triad);

double spin_multiply_adds(std::int64_t rounds) {
  return HWY_DYNAMIC_DISPATCH(spin_multiply_adds)(rounds);
}

void stream_add(const float* x, float* y, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(stream_add)(x, y, count);
}

void stream_triad(float* a, const float* b, const float* c, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(stream_triad)(a, b, c, count);
}

}  // namespace cnnbench::cpu::simd
#endif
