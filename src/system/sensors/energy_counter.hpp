#pragma once

#include <optional>

namespace cnnbench {

/// The mean power behind a counter of joules.
class EnergyCounter {
 public:
  /// It starts again from 0 at `range`, if that is known.
  explicit EnergyCounter(std::optional<double> range = {}) : range_(range) {}

  /// It must be read more often than it wraps. Where it falls and has no range, as when its driver
  /// starts again, the time since the last reading does not count.
  void note(double now, std::optional<double> joules) {
    if (!joules) return;
    if (last_ && (*joules >= *last_ || range_)) {
      joules_ += *joules - *last_ + (*joules < *last_ ? *range_ : 0);
      seconds_ += now - last_time_;
    }
    last_ = joules;
    last_time_ = now;
  }

  /// Nothing until it has counted for so long.
  std::optional<double> watts(double least_seconds) const {
    return seconds_ > 0 && seconds_ >= least_seconds ? std::optional(joules_ / seconds_)
                                                     : std::nullopt;
  }

  /// The mean starts again from the last reading.
  void restart() { joules_ = seconds_ = 0; }

 private:
  std::optional<double> range_;
  std::optional<double> last_;
  double last_time_ = 0;
  double joules_ = 0;
  double seconds_ = 0;
};

/// Counters move in steps of up to 0.1 s, and power sensors lag by a second.
constexpr double kLeastSecondsOfPower = 2;

}  // namespace cnnbench
