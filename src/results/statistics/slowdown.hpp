#pragma once

#include "results/statistics/statistics.hpp"

namespace cnnbench {

/// As for the verdict `same`. Repeats do not show how a machine drifts between nights, and this
/// margin allows for it.
inline constexpr double kLeastSameRatio = 0.95;

/// The chance that Student's t exceeds `t`. The degrees are rounded down, as by `student_t95`.
double student_upper_tail(double t, double degrees);

/// Whether a ratio with an interval is below `kLeastSameRatio`, so surely that among this many
/// ratios at that limit the chance of any false alarm is at most 5% (Bonferroni's correction).
bool is_slower_beyond_noise(const Estimate& ratio, std::size_t comparisons);

}  // namespace cnnbench
