#include "results/statistics/ratio.hpp"

#include <cmath>

namespace cnnbench {
namespace {

/// The error of a product, with the Welch-Satterthwaite degrees of freedom.
Estimate with_errors_of(double value, std::span<const Estimate> factors) {
  double variance = 0;
  double weight = 0;
  for (const Estimate& factor : factors) {
    if (!factor.has_interval()) return {value};
    variance += std::pow(factor.relative_error, 2);
    weight += std::pow(factor.relative_error, 4) / factor.degrees;
  }
  return {value, std::sqrt(variance), weight > 0 ? variance * variance / weight : 1};
}

}  // namespace

Estimate ratio_of(const Estimate& other, const Estimate& base) {
  return with_errors_of(other.value / base.value, std::array{other, base});
}

Estimate paired_ratio(std::span<const double> other, std::span<const double> base) {
  std::vector<double> ratios(base.size());
  for (std::size_t i = 0; i < base.size(); ++i) ratios[i] = other[i] / base[i];
  return rate_from_repeats(ratios);
}

Estimate geometric_mean(std::span<const Estimate> ratios) {
  return geometric_mean(ratios, std::vector(ratios.size(), 1.0));
}

Estimate geometric_mean(std::span<const Estimate> ratios, std::span<const double> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  double value = 1;
  std::vector<Estimate> factors(ratios.begin(), ratios.end());
  for (std::size_t i = 0; i < factors.size(); ++i) {
    value *= std::pow(factors[i].value, weights[i] / total);
    factors[i].relative_error *= weights[i] / total;
  }
  return with_errors_of(value, factors);
}

Verdict verdict_of(const Estimate& ratio) {
  if (!ratio.has_interval()) return Verdict::kInconclusive;
  if (ratio.low() >= kLeastSameRatio && ratio.high() <= 1.05) return Verdict::kSame;
  if (ratio.low() > 1) return Verdict::kFaster;
  return ratio.high() < 1 ? Verdict::kSlower : Verdict::kInconclusive;
}

}  // namespace cnnbench
