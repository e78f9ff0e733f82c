#include "results/statistics/stopping.hpp"

#include <numeric>

#include "results/statistics/statistics.hpp"

namespace cnnbench {

bool has_enough_steps(std::span<const double> step_seconds, double limit_seconds) {
  const std::size_t count = step_seconds.size();
  if (count >= 3 && std::reduce(step_seconds.begin(), step_seconds.end()) >= limit_seconds)
    return true;
  const auto is_tight = [&](std::size_t steps) {
    const Estimate rate = rate_from_steps(step_seconds.first(steps), 1);
    return rate.high() <= 1.01 * rate.value;
  };
  // Stopping at the first narrow interval would favour those that are narrow by chance.
  return count >= 40 && is_tight(count) && is_tight(count / 2) && is_tight(count / 4);
}

}  // namespace cnnbench
