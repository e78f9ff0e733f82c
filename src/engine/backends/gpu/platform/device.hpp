#pragma once

#include <span>
#include <string>

#include "engine/backends/gpu/platform/element.hpp"
#include "schema/recipe.hpp"

// GPUs go by their position among the visible ones, so the vendor alone reads CUDA_VISIBLE_DEVICES.
namespace cnnbench::gpu {

struct Card {
  std::string name;
  std::string uuid;
  std::string bus_id;
  int capability = 0;  ///< 90 for 9.0
  int multiprocessors = 0;
  double memory_bytes = 0;
};

/// Throws `UnavailableError`, with the cause, unless all these GPUs can compute in this precision.
void require_gpus(std::span<const int> ids, Precision precision);

Card describe_card(int id);
bool can_reach(int from, int to);

/// For the calling thread.
void use_gpu(int id);
int current_gpu();
inline Card current_card() { return describe_card(current_gpu()); }

constexpr Element element_of(Precision precision) {
  if (precision == Precision::kFp16) return Element::kHalf;
  return precision == Precision::kBf16 ? Element::kBfloat : Element::kFloat;
}

constexpr int bytes_of(Element element) { return element == Element::kFloat ? 4 : 2; }

}  // namespace cnnbench::gpu
