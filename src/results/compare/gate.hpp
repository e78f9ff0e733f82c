#pragma once

#include "results/compare/pairs.hpp"
#include "results/folder/junit.hpp"

// What makes `compare` fail (docs/toolchains.md).
namespace cnnbench {

enum class Regression {
  kNone,
  kBeyondNoise,
  kWideGap,    ///< too large to pass, though no repeats prove it
  kUnproven,   ///< the repeats leave it open whether the lower rate is noise
  kNoRepeats,  ///< so nothing can be said
};

/// Of one pair among so many, all of which could raise a false alarm.
Regression find_regression(const Pair& pair, std::size_t pairs);

struct Limits {
  std::optional<double> least_ratio{};
  bool no_regression = false;
};

/// A case for each pair, and for each cell that has none. A pair that could not be judged is
/// skipped.
std::vector<TestCase> comparison_cases(const Comparison& comparison, const Limits& limits);

inline constexpr const char* kPairCases = "pairs";

}  // namespace cnnbench
