#pragma once

#include "results/statistics/ratio.hpp"

namespace cnnbench {

/// The chance that Student's t exceeds `t`. The degrees are rounded down, as by `student_t95`.
double student_upper_tail(double t, double degrees);

/// Whether a ratio with an interval is below `kLeastSameRatio`, so surely that among this many
/// ratios at that limit the chance of any false alarm is at most 5% (Bonferroni's correction).
bool is_slower_beyond_noise(const Estimate& ratio, std::size_t comparisons);

}  // namespace cnnbench
