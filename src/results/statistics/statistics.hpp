#pragma once

#include <span>
#include <vector>
#include "base/fold.hpp"

namespace cnnbench {

double median(std::vector<double> values);

/// With `n - 1` as the divisor; 0 for a single value.
double variance(std::span<const double> values);

/// The half-width, in standard errors, of a 95% interval with so many degrees of freedom.
double student_t95(double degrees);

/// An estimate with its uncertainty as a share of it.
struct Estimate {
  double value = 0;
  double relative_error = 0;  ///< one standard error
  double degrees = 0;         ///< of freedom behind that error; 0 if there is none

  bool has_interval() const { return degrees > 0; }
  double low() const;
  double high() const;
};

/// Images over the total time of the steps. Neighbouring steps resemble each other, so the error
/// comes from the slowest swings of the series, not from the scatter of single steps.
Estimate rate_from_steps(std::span<const double> step_seconds, double images_per_step);

/// The geometric mean of the rates of separate processes, with the error from their spread.
Estimate rate_from_repeats(std::span<const double> rates);

}  // namespace cnnbench
