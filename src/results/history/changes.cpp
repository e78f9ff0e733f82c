#include "results/history/changes.hpp"

#include <set>

#include "results/folder/results.hpp"
#include "results/statistics/change_points.hpp"

namespace cnnbench::history {
namespace {

/// Of two lists such as `LOADEDMODULES`, what only the first has.
std::string only_in(const std::string& list, const std::string& other) {
  std::vector<std::string> items = split(list, ':');
  const std::vector<std::string> others = split(other, ':');
  std::erase_if(items,
                [&](const std::string& item) { return std::ranges::count(others, item) > 0; });
  return items.empty() ? "no others" : join(items, ", ");
}

std::vector<Difference> differences_between(const Point& before, const Point& after) {
  const Result old = read_result(*before.folder, before.cell);
  const Result now = read_result(*after.folder, after.cell);
  std::vector<Difference> found = find_differences({&old, &now, "", ""});
  for (auto& [key, base, other, text] : found) {
    if (key == "LOADEDMODULES")
      std::tie(base, other) = std::pair{only_in(base, other), only_in(other, base)};
    text = fmt::format("{} went from {} to {}", key, base, other);
  }
  return found;
}

/// Unlike those that come with whichever node and cores the job was given.
bool is_cause(const Difference& difference) {
  const std::string& key = difference.key;
  return key != "host" && key != "cores_busy" && key != "OMP_PLACES" &&
         !key.ends_with("_AFFINITY") && !key.ends_with("_VISIBLE_DEVICES");
}

/// The levels of some of a series' points.
class Search {
 public:
  Search(const std::vector<Point>& points, std::vector<std::size_t> used)
      : points_(points), used_(std::move(used)) {
    found_ = find_levels(each(used_, [&](std::size_t i) { return *points_[i].rate; }),
                         [&](std::size_t index) { return causes(index); });
  }

  /// The same points without those that make a short level only by being disturbed.
  std::vector<std::size_t> without_disturbed_levels() const {
    constexpr std::size_t kLasting = 5;
    const auto is_calm = [&](std::size_t i) { return points_[i].disturbance.empty(); };
    if (found_.changes.empty() || 2 * std::ranges::count_if(used_, is_calm) <= std::ssize(used_))
      return used_;
    std::vector<std::size_t> kept;
    for (std::size_t level = 0, begin = 0; level < found_.levels.size(); ++level) {
      const std::size_t end =
          level < found_.changes.size() ? found_.changes[level].index : used_.size();
      const auto own = std::span(used_).subspan(begin, end - begin);
      const bool stands = own.size() >= kLasting || std::ranges::count_if(own, is_calm) > 1 ||
                          (begin > 0 && causes(begin) > 0);
      std::ranges::copy_if(own, std::back_inserter(kept),
                           [&](std::size_t i) { return stands || is_calm(i); });
      begin = end;
    }
    return kept;
  }

  void fill(Series& series) const {
    series.levels = found_.levels;
    if (found_.noise > 0) series.noise = found_.noise;
    for (const auto& [index, ratio, chance] : found_.changes)
      series.changes.push_back({used_[index], ratio, differences(index), chance});
    for (std::size_t i = 0; i < used_.size(); ++i)
      series.points[used_[i]].outlier = found_.outliers[i];
    if (used_.empty() || !found_.outliers.back()) return;
    series.unconfirmed = {used_.back(),
                          {*points_[used_.back()].rate / found_.levels.back().value},
                          differences(used_.size() - 1)};
  }

 private:
  std::vector<Difference> differences(std::size_t index) const {
    return differences_between(points_[used_[index - 1]], points_[used_[index]]);
  }
  std::size_t causes(std::size_t index) const {
    return std::ranges::count_if(differences(index), is_cause);
  }

  const std::vector<Point>& points_;
  std::vector<std::size_t> used_;
  Levels found_;
};

}  // namespace

void find_changes(Series& series) {
  std::vector<std::size_t> used;
  for (std::size_t i = 0; i < series.points.size(); ++i) {
    if (series.points[i].rate > 0) used.push_back(i);
  }
  const Search search(series.points, used);
  const std::vector<std::size_t> calm = search.without_disturbed_levels();
  if (calm == used) return search.fill(series);
  Search(series.points, calm).fill(series);
}

void mark_regressions(std::vector<Series>& all, const std::string& since) {
  const auto judged =
      std::ranges::count_if(all, [](const Series& own) { return own.noise.has_value(); });
  for (Series& series : all) {
    const Point& last = series.points.back();
    series.has_stopped = !last.ok() && series.latest.ok() && last.date >= since;
    for (std::size_t i = 0; i < series.changes.size(); ++i) {
      Change& change = series.changes[i];
      const bool is_last = i + 1 == series.changes.size();
      const bool lasts =
          is_last || ratio_of(series.levels.back(), series.levels[i]).high() < 1 - kLeastChange;
      change.is_regression = change.ratio.value < 1 && lasts &&
                             series.points[change.point].date >= since &&
                             change.chance * static_cast<double>(judged) < kMostChance;
    }
  }
}

}  // namespace cnnbench::history
