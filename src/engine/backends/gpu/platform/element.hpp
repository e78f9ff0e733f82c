#pragma once

#include "engine/backends/gpu/platform/cuda/intrinsics.hpp"

// The types that tensors are kept in. Device code reaches the vendor through this header alone.
namespace cnnbench::gpu {

enum class Element { kFloat, kHalf, kBfloat };

/// Calls `work(T{})` with the type of these elements.
template <class Work>
auto with_type(Element element, Work work) {
  if (element == Element::kHalf) return work(Half{});
  if (element == Element::kBfloat) return work(Bfloat{});
  return work(float{});
}

}  // namespace cnnbench::gpu
