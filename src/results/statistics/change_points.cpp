#include "results/statistics/change_points.hpp"

#include <cmath>

#include <array>
#include <ranges>

#include "results/statistics/ratio.hpp"
#include "results/statistics/slowdown.hpp"

namespace cnnbench {
namespace {

constexpr double kLeastNoise = 0.001;

constexpr double kOutlierDeviations = 3.5;
constexpr std::size_t kShortestLevel = 2;

using Logarithms = std::span<const double>;

/// From the differences of neighbours, which a change of level hardly moves.
double rough_noise(Logarithms y) {
  constexpr double kMedianStep = 0.954;  // between two normal values, in standard deviations
  std::vector<double> steps;
  for (std::size_t i = 1; i < y.size(); ++i) steps.push_back(std::abs(y[i] - y[i - 1]));
  return std::max(kLeastNoise, median(steps) / kMedianStep);
}

/// Far from the runs before it and from those after it, and joined there by neither neighbour.
bool stands_alone(Logarithms y, std::size_t i, double noise) {
  constexpr std::size_t kNear = 5;
  const Logarithms before = y.first(i).last(std::min(i, kNear));
  const Logarithms after = y.subspan(i + 1).first(std::min(y.size() - i - 1, kNear));
  double gap = INFINITY;
  for (const Logarithms side : {before, after}) {
    const double own = side.empty() ? INFINITY : y[i] - median({side.begin(), side.end()});
    if (std::abs(own) < std::abs(gap)) gap = own;
  }
  const auto joins = [&](double neighbour) { return (y[i] - neighbour) / gap < 0.5; };
  return std::abs(gap) > kOutlierDeviations * noise && (before.empty() || !joins(before.back())) &&
         (after.empty() || !joins(after.front()));
}

/// The bounds of the levels that leave the least squares, where each level costs `penalty`
/// (optimal partitioning; Jackson and others, 2005).
std::vector<std::size_t> partition(Logarithms y, double penalty) {
  std::vector<double> sums{0};
  for (const double value : y) sums.push_back(sums.back() + value - y[0]);
  std::vector<double> cost(sums.size(), INFINITY);
  std::vector<std::size_t> start(sums.size());
  cost[0] = 0;
  for (std::size_t end = kShortestLevel; end < sums.size(); ++end) {
    for (std::size_t begin = 0; begin + kShortestLevel <= end; ++begin) {
      const double sum = sums[end] - sums[begin];
      const double own = cost[begin] + penalty - sum * sum / static_cast<double>(end - begin);
      if (own >= cost[end]) continue;
      cost[end] = own;
      start[end] = begin;
    }
  }
  std::vector<std::size_t> bounds{y.size()};
  while (bounds[0] > 0) bounds.insert(bounds.begin(), start[bounds[0]]);
  return bounds;
}

/// Levels between bounds, and the noise that they leave.
class LevelFit {
 public:
  LevelFit(Logarithms y, const std::vector<std::size_t>& bounds) : runs_(y.size()) {
    double lagged = 0;
    for (std::size_t i = 1; i < bounds.size(); ++i) {
      const Logarithms part = parts_.emplace_back(&y[bounds[i - 1]], bounds[i] - bounds[i - 1]);
      const double level = mean(part);
      for (std::size_t j = 0; j < part.size(); ++j) {
        squares_ += std::pow(part[j] - level, 2);
        if (j > 0) lagged += (part[j] - level) * (part[j - 1] - level);
      }
    }
    // Where each night resembles the last beyond doubt, the runs count as fewer.
    const double doubt = 0.5 / std::sqrt(runs_);
    const double persistence = squares_ > 0 ? std::max(0.0, lagged / squares_ - doubt) : 0;
    inflation_ = std::sqrt((1 + persistence) / (1 - persistence));
  }

  double degrees() const { return static_cast<double>(runs_ - parts_.size()); }
  double noise() const { return noise_of(squares_, degrees()); }

  Estimate level(std::size_t i) const {
    return {std::exp(mean(parts_[i])), inflation_ * noise() / std::sqrt(parts_[i].size()),
            degrees()};
  }

  /// From level `i` to the next.
  Estimate ratio(std::size_t i) const {
    Estimate ratio = ratio_of(level(i + 1), level(i));
    ratio.degrees = degrees();  // both errors come from one estimate of the noise
    return ratio;
  }

  /// Of that change without the run that does most for it, so that no one run makes a change.
  double chance(std::size_t i) const {
    const double step = mean(parts_[i + 1]) - mean(parts_[i]);
    if (std::abs(step) < kLeastChange) return 1;
    const double sign = std::copysign(1, step);
    double least = INFINITY;
    for (const auto& [side, other, away] : {std::tuple{i, i + 1, -sign}, {i + 1, i, sign}}) {
      const Logarithms part = parts_[side];
      const auto rest = static_cast<double>(part.size() - 1);
      const double extreme = away > 0 ? std::ranges::max(part) : std::ranges::min(part);
      const double weight = 1 / rest + 1 / static_cast<double>(parts_[other].size());
      least = std::min(least, (std::abs(step) - std::abs(extreme - mean(part)) / rest) /
                                  (inflation_ * noise() * std::sqrt(weight)));
    }
    const auto places = static_cast<double>(runs_ + 1 - 2 * kShortestLevel);
    return places * 2 * student_upper_tail(std::max(0.0, least), degrees());
  }

 private:
  static double noise_of(double squares, double degrees) {
    return std::max(kLeastNoise, std::sqrt(squares / std::max(1.0, degrees)));
  }

  std::size_t runs_;
  std::vector<Logarithms> parts_;
  double squares_ = 0;
  double inflation_ = 1;
};

/// Takes out the least supported bound, until all that remain are changes.
void keep_changes(Logarithms y, std::vector<std::size_t>& bounds) {
  while (bounds.size() > 2) {
    const LevelFit fit(y, bounds);
    std::vector<double> chances;
    for (std::size_t i = 0; i + 2 < bounds.size(); ++i) chances.push_back(fit.chance(i));
    const auto weakest = std::ranges::max_element(chances);
    if (*weakest < kMostChance) return;
    bounds.erase(bounds.begin() + 1 + (weakest - chances.begin()));
  }
}

/// For each count of the first runs, the logarithm of how well they fit `level`, averaged over the
/// values that its error allows. Any run may be an outlier.
std::vector<double> fits_of_first(auto runs, const Estimate& level, double noise) {
  constexpr double kOutlierDensity = 2e-3;
  constexpr int kErrors = 3;
  std::array<double, 2 * kErrors + 1> sums{};
  std::vector<double> fits;
  for (const double y : runs) {
    for (int errors = -kErrors; double& sum : sums) {
      const double gap = (y - std::log(level.value) - errors++ * level.relative_error) / noise;
      sum += std::log(std::exp(-gap * gap / 2) + kOutlierDensity);
    }
    const double best = std::ranges::max(sums);
    fits.push_back(best +
                   std::log(mean(each(sums, [&](double sum) { return std::exp(sum - best); }))));
  }
  return fits;
}

/// The odds of a step after each run but the last, against those of the likeliest place.
std::vector<double> place_odds(Logarithms y, const Estimate& before, const Estimate& after,
                               double noise) {
  std::vector<double> fits = fits_of_first(y.first(y.size() - 1), before, noise);
  const auto later = fits_of_first(std::views::reverse(y.subspan(1)), after, noise);
  std::transform(fits.begin(), fits.end(), later.rbegin(), fits.begin(), std::plus{});
  const double best = std::ranges::max(fits);
  return each(fits, [&](double fit) { return std::exp(fit - best); });
}

/// Of the places that the rates allow, the likeliest at which more has changed than at another.
std::optional<std::size_t> place_with_cause(const std::vector<double>& odds, std::size_t first,
                                            const CausesAt& causes) {
  constexpr double kLeastOdds = 0.01;
  std::vector<std::size_t> rivals;
  for (std::size_t i = 0; i < odds.size(); ++i) {
    if (odds[i] > kLeastOdds) rivals.push_back(i);
  }
  if (!causes || rivals.size() < 2) return std::nullopt;
  const auto counts = each(rivals, [&](std::size_t i) { return causes(first + i); });
  const std::size_t fewest = std::ranges::min(counts);
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < rivals.size(); ++i) {
    if (counts[i] > fewest && (!best || odds[rivals[i]] > odds[*best])) best = rivals[i];
  }
  return best;
}

/// The one that is most likely within a run of the truth, and next to that most likely exact.
std::size_t best_place(const std::vector<double>& odds) {
  constexpr double kWorthOfExact = 0.02;
  std::vector<double> worth(odds.size());
  for (std::size_t i = 0; i < odds.size(); ++i) {
    worth[i] = (1 + kWorthOfExact) * odds[i] + (i > 0 ? odds[i - 1] : 0) +
               (i + 1 < odds.size() ? odds[i + 1] : 0);
  }
  return std::ranges::max_element(worth) - worth.begin();
}

}  // namespace

Levels find_levels(std::span<const double> rates, const CausesAt& causes) {
  Levels found{.outliers = std::vector<bool>(rates.size())};
  if (rates.empty()) return found;
  if (rates.size() < 2 * kShortestLevel) {
    found.levels = {rate_from_repeats(rates)};
    return found;
  }
  const auto all = each(rates, [](double rate) { return std::log(rate); });
  const double rough = rough_noise(all);
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!stands_alone(all, i, rough)) kept.push_back(i);
  }
  const auto y = each(kept, [&](std::size_t i) { return all[i]; });
  std::vector<std::size_t> bounds = partition(y, 2 * std::log(y.size()) * rough * rough);
  keep_changes(y, bounds);

  const LevelFit fit(y, bounds);
  found.noise = fit.noise();
  found.levels = {fit.level(0)};
  for (std::size_t i = 0; i + 2 < bounds.size(); ++i) {
    found.levels.push_back(fit.level(i + 1));
    const std::size_t first = (i > 0 ? found.changes.back().index : 0) + 1;
    const std::size_t end = i + 3 < bounds.size() ? kept[bounds[i + 2] - 1] + 1 : all.size();
    const auto odds = place_odds(Logarithms(all).subspan(first - 1, end + 1 - first), fit.level(i),
                                 fit.level(i + 1), found.noise);
    const std::size_t place = place_with_cause(odds, first, causes).value_or(best_place(odds));
    found.changes.push_back({first + place, fit.ratio(i), fit.chance(i)});
  }
  for (std::size_t i = 0, level = 0; i < all.size(); ++i) {
    if (level < found.changes.size() && found.changes[level].index == i) ++level;
    found.outliers[i] =
        !std::ranges::binary_search(kept, i) &&
        std::abs(all[i] - std::log(found.levels[level].value)) > kOutlierDeviations * found.noise;
  }
  return found;
}

}  // namespace cnnbench
