#pragma once

#include <functional>

#include "results/statistics/statistics.hpp"

// Where a series of rates moves to another level (docs/history.md).
namespace cnnbench {

constexpr double kLeastChange = 0.01;  ///< as a share of the rate
constexpr double kMostChance = 0.03;   ///< of a change that is reported

struct ChangePoint {
  std::size_t index;  ///< of the first rate at the new level
  Estimate ratio;     ///< the new level over the old
  double chance;      ///< that noise alone gives such a change anywhere in the series
};

struct Levels {
  std::vector<ChangePoint> changes{};
  std::vector<Estimate> levels{};  ///< one more than the changes
  std::vector<bool> outliers{};    ///< for each rate: far from its level, and no part of it
  double noise = 0;                ///< between runs, as a share of the rate; 0 if it is unknown
};

/// How many things are known to differ between the rate at an index and the one before it.
using CausesAt = std::function<std::size_t(std::size_t)>;

/// Where the rates leave the place of a change in doubt, `causes` decides.
Levels find_levels(std::span<const double> rates, const CausesAt& causes = {});

}  // namespace cnnbench
