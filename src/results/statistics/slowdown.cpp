#include "results/statistics/slowdown.hpp"

#include <cmath>
#include <numbers>

namespace cnnbench {

// The finite series for whole degrees (Abramowitz and Stegun, 26.7.3 and 26.7.4).
double student_upper_tail(double t, double degrees) {
  const int whole = static_cast<int>(std::clamp(degrees + 1e-9, 1.0, 1000.0));
  const bool is_odd = whole % 2 == 1;
  const double angle = std::atan(t / std::sqrt(whole));
  const double cosine = std::cos(angle);
  double sum = 0;
  double term = is_odd ? cosine : 1;
  for (int power = whole % 2; power <= whole - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  sum *= std::sin(angle);
  return (1 - (is_odd ? 2 * (angle + sum) / std::numbers::pi : sum)) / 2;
}

bool is_slower_beyond_noise(const Estimate& ratio, std::size_t comparisons) {
  const double shortfall = std::log(kLeastSameRatio / ratio.value);
  if (shortfall <= 0 || ratio.relative_error == 0) return shortfall > 0;
  return student_upper_tail(shortfall / ratio.relative_error, ratio.degrees) <
         0.05 / static_cast<double>(comparisons);
}

}  // namespace cnnbench
