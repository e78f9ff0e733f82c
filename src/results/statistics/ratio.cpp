#include "results/statistics/ratio.hpp"

#include <cmath>

namespace cnnbench {
namespace {

/// The error of a product, with the Welch-Satterthwaite degrees of freedom.
Estimate with_errors_of(double value, std::span<const Estimate> factors, double power) {
  double variance = 0;
  double weight = 0;
  for (const Estimate& factor : factors) {
    if (!factor.has_interval()) return {value};
    variance += std::pow(factor.relative_error, 2);
    weight += std::pow(factor.relative_error, 4) / factor.degrees;
  }
  return {value, power * std::sqrt(variance), weight > 0 ? variance * variance / weight : 1};
}

}  // namespace

Estimate ratio_of(const Estimate& other, const Estimate& base) {
  return with_errors_of(other.value / base.value, std::array{other, base}, 1);
}

Estimate paired_ratio(std::span<const double> other, std::span<const double> base) {
  std::vector<double> ratios(base.size());
  for (std::size_t i = 0; i < base.size(); ++i) ratios[i] = other[i] / base[i];
  return rate_from_repeats(ratios);
}

Estimate geometric_mean(std::span<const Estimate> ratios) {
  const double power = 1 / static_cast<double>(ratios.size());
  double value = 1;
  for (const Estimate& ratio : ratios) value *= std::pow(ratio.value, power);
  return with_errors_of(value, ratios, power);
}

Verdict verdict_of(const Estimate& ratio) {
  if (!ratio.has_interval()) return Verdict::kInconclusive;
  if (ratio.low() >= 0.95 && ratio.high() <= 1.05) return Verdict::kSame;
  if (ratio.low() > 1) return Verdict::kFaster;
  return ratio.high() < 1 ? Verdict::kSlower : Verdict::kInconclusive;
}

}  // namespace cnnbench
