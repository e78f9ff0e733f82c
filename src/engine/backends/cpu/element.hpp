#pragma once

#include <bit>
#include <cstdint>

namespace cnnbench::cpu {

/// The upper half of a float.
using Bf16 = std::uint16_t;

inline float to_float(float value) { return value; }
inline float to_float(Bf16 value) { return std::bit_cast<float>(std::uint32_t{value} << 16U); }

inline void assign(float& element, float value) { element = value; }

/// Rounds to nearest, ties to even.
inline void assign(Bf16& element, float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  element = static_cast<Bf16>((bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U);
}

/// A buffer of fp32 or bf16 values, for code that takes them one at a time.
struct Elements {
  void* data = nullptr;
  bool bf16 = false;

  float get(std::int64_t i) const {
    return bf16 ? to_float(static_cast<Bf16*>(data)[i]) : static_cast<float*>(data)[i];
  }

  void set(std::int64_t i, float value) const {
    bf16 ? assign(static_cast<Bf16*>(data)[i], value) : assign(static_cast<float*>(data)[i], value);
  }
};

}  // namespace cnnbench::cpu
