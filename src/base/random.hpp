#pragma once

#include <cstdint>

namespace cnnbench {

/// The first output of a SplitMix64 generator with this seed. As a hash of a counter it gives
/// every element its own random number, whatever the thread count or the order of work.
constexpr std::uint64_t split_mix(std::uint64_t seed) {
  std::uint64_t z = seed + 0x9E3779B97F4A7C15ULL;
  z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  z = (z ^ (z >> 27U)) * 0x94D049BB133111EBULL;
  return z ^ (z >> 31U);
}

/// Element `index` of random stream `stream`, uniform in [-1, 1).
constexpr float uniform(std::uint64_t stream, std::uint64_t index) {
  const auto top_bits = static_cast<std::int32_t>(split_mix((stream << 32U) + index) >> 40U);
  return static_cast<float>(top_bits) * 0x1p-23F - 1.0F;
}

/// For work whose order is fixed. Unlike the standard distributions, it is the same everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : counter_(split_mix(seed)) {}

  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(split_mix(counter_++) >> 32U) * 0x1p-32;
  }

 private:
  std::uint64_t counter_;
};

}  // namespace cnnbench
