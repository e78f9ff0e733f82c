#include "results/history/series.hpp"

#include <deque>
#include <future>
#include <set>
#include <thread>

#include "results/folder/results.hpp"
#include "results/history/changes.hpp"

namespace cnnbench::history {
namespace {

std::string disturbance_of(const Result& result) {
  const auto found = std::ranges::find_if(result.warnings, is_disturbance);
  return found != result.warnings.end() ? *found : "";
}

/// A folder that was merged holds the same runs as its parts.
void order_points(std::vector<Point>& points) {
  std::ranges::stable_sort(points, {}, &Point::date);
  std::set<std::tuple<std::string, std::string, Status, std::optional<double>>> seen;
  std::erase_if(points, [&](const Point& point) {
    return !point.date.empty() &&
           !seen.emplace(point.date, point.host, point.status, point.rate).second;
  });
}

/// A device that was replaced is a change. Devices that take turns are different series.
void split_by_device(Series series, std::vector<Series>& into) {
  std::vector<std::string> turns;
  for (const Point& point : series.points) {
    if (!point.device_name.empty() && (turns.empty() || turns.back() != point.device_name))
      turns.push_back(point.device_name);
  }
  const std::set<std::string> names(turns.begin(), turns.end());
  if (names.size() == turns.size()) return into.push_back(std::move(series));
  for (const std::string& name : names) {
    Series& own = into.emplace_back(series);
    own.latest.device_name = name;
    own.latest.swept.set("device_name", name);
    std::erase_if(own.points, [&](const Point& point) {
      return (point.device_name.empty() ? turns.back() : point.device_name) != name;
    });
  }
}

}  // namespace

bool is_disturbance(const std::string& warning) {
  return std::ranges::any_of(
      std::array{"contention:", "cgroup_quota:", "slow_clock:", "was throttled for"},
      [&](const char* sign) { return warning.find(sign) != std::string::npos; });
}

std::vector<std::size_t> Collector::add(const fs::path& folder,
                                        const std::vector<Result>& results) {
  const auto shared = std::make_shared<const fs::path>(folder);
  std::string folder_date;
  for (const Result& result : results) folder_date = std::max(folder_date, result.date);
  return each(results, [&](const Result& result) {
    Work work(result);
    auto& like =
        by_name_[join({result.system, result.model, result.label, result.toolchain}, "\n")];
    // Of a lost result only its place in the table is known.
    auto own = std::ranges::find_if(like, [&](std::size_t i) {
      return !series_[i].work.difference(work) &&
             (!result.lost || series_[i].latest.swept == result.swept);
    });
    if (own == like.end()) {
      own = like.insert(own, series_.size());
      series_.push_back({result, work});
    }
    Series& series = series_[*own];
    series.work.complete(work);
    if (std::pair(result.ok(), result.date) >= std::pair(series.latest.ok(), series.latest.date)) {
      series.latest = result;
      series.latest.swept.remove("run");
    }
    series.points.push_back({shared, result.cell,
                             result.date.empty() && !result.ok() ? folder_date : result.date,
                             result.host, result.device_name, result.status, result.reason,
                             result.ok() ? result.rate : std::nullopt, result.ci_low,
                             result.ci_high, disturbance_of(result)});
    return *own;
  });
}

std::vector<Series> Collector::take() {
  std::vector<Series> all;
  for (Series& series : std::exchange(series_, {})) {
    order_points(series.points);
    split_by_device(std::move(series), all);
  }
  by_name_.clear();
  return all;
}

std::vector<Series> read_history(const std::vector<fs::path>& folders) {
  // Enough to hide a shared disk's delays, and few enough for a login node.
  const std::size_t readers = std::clamp(std::thread::hardware_concurrency(), 2U, 8U);
  Collector collector;
  std::deque<std::future<std::vector<Result>>> reading;
  for (std::size_t next = 0; const fs::path& folder : folders) {
    for (; next < folders.size() && reading.size() <= readers; ++next)
      reading.push_back(
          std::async(std::launch::async, read_outlines, folders[next], IfDamaged::kLost));
    collector.add(folder, reading.front().get());
    reading.pop_front();
  }
  std::vector<Series> all = collector.take();
  for (Series& series : all) find_changes(series);
  return all;
}

}  // namespace cnnbench::history
