#pragma once

#include <optional>
#include <span>

namespace cnnbench {

/// A stretch of a long run. All have equally many images.
struct Lap {
  double end_seconds = 0;
  double rate = 0;
};

struct Endurance {
  double initial_rate = 0;    ///< of the first tenth of the time, or five minutes if that is less
  double sustained_rate = 0;  ///< of the last quarter
  std::optional<double> slowdown_seconds{};  ///< when the rate fell, if it ended 5% lower
};

/// Needs a lap.
Endurance measure_endurance(std::span<const Lap> laps);

}  // namespace cnnbench
