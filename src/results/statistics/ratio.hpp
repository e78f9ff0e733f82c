#pragma once

#include <span>

#include "base/names.hpp"
#include "results/statistics/statistics.hpp"

namespace cnnbench {

enum class Verdict { kFaster, kSlower, kSame, kInconclusive };
inline Names names_of(Verdict) { return {"verdict", {"faster", "slower", "same", "inconclusive"}}; }

/// Of independent estimates, with Welch's degrees of freedom.
Estimate ratio_of(const Estimate& other, const Estimate& base);

/// Of repeats that ran in turn, so that each pair shares the machine's drift.
Estimate paired_ratio(std::span<const double> other, std::span<const double> base);

Estimate geometric_mean(std::span<const Estimate> ratios);
Estimate geometric_mean(std::span<const Estimate> ratios, std::span<const double> weights);

/// The lower limit of the verdict `same`, and so of what is no regression. Repeats do not show how
/// a machine drifts between nights, and this margin allows for it.
inline constexpr double kLeastSameRatio = 0.95;

/// `kSame` if the interval lies within 5% of 1, even if it leaves 1 out.
Verdict verdict_of(const Estimate& ratio);

}  // namespace cnnbench
