#pragma once

#include <string>
#include <vector>

namespace cnnbench::page {

struct Axis {
  enum class Kind {
    kNumbers,
    kCounts,  ///< whole numbers
    kDays,    ///< since 1970
    kBytes,   ///< as their logarithms to the base 2
  };

  /// Covers the two values with about `steps` steps between round ticks. An axis of numbers or
  /// counts also ends at ticks.
  Axis(Kind kind, double least, double most, int steps);

  /// From 0 at the low end to 1 at the high one.
  double share(double value) const { return (value - low) / (high - low); }

  double low;
  double high;
  std::vector<std::pair<double, std::string>> ticks;
};

}  // namespace cnnbench::page
