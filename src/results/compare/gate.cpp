#include "results/compare/gate.hpp"

#include <cmath>

#include "results/statistics/slowdown.hpp"

namespace cnnbench {
namespace {

/// Two or three repeats among many pairs prove hardly anything, so these limits stand in for proof.
bool has_fallen_far(const Pair& pair, bool has_repeats) {
  constexpr double kCollapsedRatio = 0.6;
  constexpr double kWideRatio = 0.8;
  constexpr double kStandardErrors = 6;
  const Estimate& ratio = pair.ratio;
  if (ratio.value < kCollapsedRatio) return true;
  if (ratio.value >= kWideRatio) return false;
  return has_repeats
             ? std::log(kLeastSameRatio / ratio.value) > kStandardErrors * ratio.relative_error
             : pair.is_wide_gap();
}

TestCase case_of_pair(const Pair& pair, std::size_t pairs, const Limits& limits) {
  using enum TestCase::Outcome;
  // Without the folder's name, so that a case keeps its own from night to night.
  const std::string& toolchain = pair.other->toolchain;
  const std::string side = pair.other_name.ends_with(":" + toolchain) ? toolchain : pair.other_name;
  const auto with = [&](TestCase::Outcome outcome, const std::string& words) {
    return TestCase{kPairCases, fmt::format("{} on {} with {}", pair.row, pair.other->label, side),
                    outcome, fmt::format("{:.3f} {}", pair.ratio.value, words)};
  };
  if (limits.least_ratio && pair.ratio.value < *limits.least_ratio)
    return with(kFailed, fmt::format("is below {}", *limits.least_ratio));
  switch (limits.no_regression ? find_regression(pair, pairs) : Regression::kNone) {
    case Regression::kBeyondNoise:
      return with(kFailed, "is a regression, beyond the noise of the repeats");
    case Regression::kWideGap:
      return with(kFailed, "counts as a regression: the gap is wide, though no repeats prove it");
    case Regression::kUnproven:
      return with(kSkipped, "could not be judged: it may be noise, and more `repeats` would tell");
    case Regression::kNoRepeats:
      return with(kSkipped, "could not be judged: both sides need `repeats`");
    case Regression::kNone:
      break;
  }
  return with(kPassed, "of the base's rate: " + name_of(pair.verdict()));
}

}  // namespace

Regression find_regression(const Pair& pair, std::size_t pairs) {
  const bool has_repeats = !pair.weak && pair.ratio.has_interval();
  if (has_repeats && is_slower_beyond_noise(pair.ratio, pairs)) return Regression::kBeyondNoise;
  if (has_fallen_far(pair, has_repeats)) return Regression::kWideGap;
  if (!has_repeats) return Regression::kNoRepeats;
  return pair.ratio.value < kLeastSameRatio ? Regression::kUnproven : Regression::kNone;
}

std::vector<TestCase> comparison_cases(const Comparison& comparison, const Limits& limits) {
  using enum TestCase::Outcome;
  std::vector<TestCase> cases = each(comparison.pairs, [&](const Pair& pair) {
    return case_of_pair(pair, comparison.pairs.size(), limits);
  });
  const auto add_cells = [&](const char* group, const std::vector<std::string>& cells, bool fail) {
    for (const std::string& cell : cells)
      cases.push_back({group, cell.substr(0, cell.find(": ")), fail ? kFailed : kSkipped, cell});
  };
  add_cells("missing", comparison.missing,
            limits.least_ratio || limits.no_regression || comparison.pairs.empty());
  add_cells("without_base", comparison.without_base, false);
  return cases;
}

}  // namespace cnnbench
