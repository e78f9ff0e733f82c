#include "results/statistics/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace cnnbench {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double variance(std::span<const double> values) {
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return squares / std::max(1.0, static_cast<double>(values.size()) - 1);
}

double student_t95(double degrees) {
  degrees += 1e-9;  // or a whole number that was computed may be rounded down
  constexpr std::array kFew{12.7062, 4.3027, 3.1824, 2.7764, 2.5706};
  if (degrees < kFew.size() + 1)
    return kFew.at(static_cast<std::size_t>(std::max(degrees, 1.0)) - 1);
  // The expansion about the normal quantile (Abramowitz and Stegun, 26.7.5).
  const double x = 1 / degrees;
  return 1.959964 + x * (2.372271 + x * (2.822499 + x * (2.555850 + x * 1.589534)));
}

double Estimate::low() const { return value * std::exp(-student_t95(degrees) * relative_error); }
double Estimate::high() const { return value * std::exp(student_t95(degrees) * relative_error); }

// The equal-weighted cosine estimator of long-run variance (Lazarus, Lewis, Stock and Watson,
// 2018), with fewer terms than they advise, because benchmark noise is very persistent.
Estimate rate_from_steps(std::span<const double> step_seconds, double images_per_step) {
  const auto n = static_cast<double>(step_seconds.size());
  const double centre = mean(step_seconds);
  const double terms = std::min(n - 1, std::max(2.0, std::round(std::cbrt(n))));
  double power = 0;
  for (int term = 1; term <= terms; ++term) {
    double projection = 0;
    for (std::size_t i = 0; i < step_seconds.size(); ++i) {
      const double phase = std::numbers::pi * term * (static_cast<double>(i) + 0.5) / n;
      projection += (step_seconds[i] - centre) * std::cos(phase);
    }
    power += 2 * projection * projection / (n * terms);
  }
  return {images_per_step / centre, std::sqrt(power / n) / centre, terms};
}

Estimate rate_from_repeats(std::span<const double> rates) {
  const auto logarithms = each(rates, [](double rate) { return std::log(rate); });
  const auto n = static_cast<double>(rates.size());
  return {std::exp(mean(logarithms)), std::sqrt(variance(logarithms) / n), n - 1};
}

}  // namespace cnnbench
