#include "results/statistics/endurance.hpp"

#include <algorithm>
#include <cmath>

namespace cnnbench {
namespace {

double rate_over(std::span<const Lap> laps) {
  double time = 0;
  for (const Lap& lap : laps) time += 1 / lap.rate;
  return static_cast<double>(laps.size()) / time;
}

/// The end of the first part, in the best fit of a higher rate and then a lower one.
double time_of_fall(std::span<const Lap> laps) {
  const auto count = static_cast<double>(laps.size());
  double total = 0;
  for (const Lap& lap : laps) total += std::log(lap.rate);
  double excess = 0;
  std::pair<double, double> best{0, laps[0].end_seconds};
  for (double before = 0; const Lap& lap : laps.first(laps.size() - 1)) {
    ++before;
    excess += std::log(lap.rate) - total / count;
    best = std::max(best, {excess / std::sqrt(before * (count - before)), lap.end_seconds});
  }
  return best.second;
}

}  // namespace

Endurance measure_endurance(std::span<const Lap> laps) {
  constexpr double kFirstMinutes = 300;
  constexpr double kLeastShare = 0.95;
  const double total = laps.back().end_seconds;
  const auto running_at = [&](double seconds) {
    return std::ranges::lower_bound(laps, seconds, {}, &Lap::end_seconds);
  };
  Endurance result{rate_over({laps.begin(), running_at(std::min(kFirstMinutes, total / 10)) + 1}),
                   rate_over({running_at(0.75 * total), laps.end()})};
  if (result.sustained_rate < kLeastShare * result.initial_rate)
    result.slowdown_seconds = time_of_fall(laps);
  return result;
}

}  // namespace cnnbench
