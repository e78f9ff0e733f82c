#pragma once

#include "results/compare/pairs.hpp"

namespace cnnbench {

struct Difference {
  std::string key;
  std::string base;
  std::string other;
  std::string text;
};

/// What differs between the two sides, the likeliest cause of a difference in speed first.
std::vector<Difference> find_differences(const Pair& pair);

/// Seconds a step that each kind of operation takes longer on the other side, by size. Empty unless
/// both engines time their operations.
std::vector<std::pair<std::string, double>> extra_seconds_by_kind(const Pair& pair);

}  // namespace cnnbench
