#include "results/history/output.hpp"

#include "base/units.hpp"
#include "results/compare/output.hpp"
#include "results/folder/cell_cases.hpp"
#include "results/folder/tables.hpp"

namespace cnnbench::history {
namespace {

std::string name_of_series(const Series& series) {
  return fmt::format("{} on {} with {}", row_name(series.latest), series.latest.label,
                     series.latest.toolchain);
}

std::string place_of(const Point& point) {
  return fmt::format("{} ({})", point.date.empty() ? "an unknown date" : point.date.substr(0, 10),
                     point.folder->string());
}

std::string percent(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }

std::string differences_text(const Change& change) {
  std::string text;
  for (const Difference& difference : change.differences) text += "\n    - " + difference.text;
  return text.empty() ? "\n    - nothing in the provenance differs" : text;
}

std::string change_text(const Series& series, std::size_t number) {
  const Change& change = series.changes[number];
  return fmt::format(
      "{} on {}: {} ({} to {}), from {} to {} {}{}", change.is_regression ? "Regression" : "Change",
      place_of(series.points[change.point]), percent(change.ratio.value),
      percent(change.ratio.low()), percent(change.ratio.high()),
      format_figure(series.levels[number].value), format_figure(series.levels[number + 1].value),
      series.latest.unit, differences_text(change));
}

std::string failure_text(const Point& point) {
  return fmt::format("The last run, on {}, is {}: {}", place_of(point), name_of(point.status),
                     point.reason);
}

/// The latest few of the runs that `is_marked` picks.
std::string runs_text(const Series& series, const char* what, auto is_marked) {
  constexpr std::size_t kMostShown = 3;
  std::vector<std::string> places;
  for (const Point& point : series.points) {
    if (is_marked(point)) places.push_back(place_of(point));
  }
  const std::size_t earlier = places.size() - std::min(places.size(), kMostShown);
  places.erase(places.begin(), places.begin() + static_cast<std::ptrdiff_t>(earlier));
  if (earlier > 0) places.push_back(fmt::format("and {} earlier", earlier));
  return places.empty() ? "" : fmt::format("  {}: {}\n", what, join(places, ", "));
}

std::string events_text(const Series& series) {
  std::string text;
  for (std::size_t i = 0; i < series.changes.size(); ++i)
    text += "  " + change_text(series, i) + "\n";
  if (const auto& change = series.unconfirmed) {
    text += fmt::format(
        "  The run on {} is {} from the level. One odd run is no change; the next will tell.{}\n",
        place_of(series.points[change->point]), percent(change->ratio.value),
        differences_text(*change));
  }
  if (!series.points.back().ok()) text += "  " + failure_text(series.points.back()) + "\n";
  return text + runs_text(series, "Odd runs", [](const Point& point) { return point.outlier; }) +
         runs_text(series, "Disturbed runs",
                   [](const Point& point) { return !point.disturbance.empty(); }) +
         runs_text(series, "Runs without a rate", [](const Point& point) { return !point.ok(); });
}

Json change_json(const Series& series, const Change& change) {
  const Point& point = series.points[change.point];
  const auto differences = each(change.differences, [](const Difference& own) {
    return Json{{"key", own.key}, {"before", own.base}, {"after", own.other}, {"text", own.text}};
  });
  Json json{
      {"folder", point.folder->string()}, {"date", point.date}, {"ratio", change.ratio.value}};
  json.update(interval_json(change.ratio));
  json.update({{"differences", differences}, {"regression", change.is_regression}});
  return json;
}

Json point_json(const Point& point) {
  Json json{{"folder", point.folder->string()},
            {"date", point.date},
            {"host", point.host},
            {"status", name_of(point.status)},
            {"rate", encode(point.rate)},
            {"ci_low", encode(point.ci_low)},
            {"ci_high", encode(point.ci_high)},
            {"outlier", point.outlier},
            {"disturbed", !point.disturbance.empty()}};
  if (!point.disturbance.empty()) json["disturbance"] = point.disturbance;
  if (!point.ok()) json["reason"] = point.reason;
  return json;
}

}  // namespace

std::string history_text(const std::vector<Series>& all) {
  Sheet sheet{{"system", "model", "device", "toolchain", "runs", "last run", "level", "unit",
               "noise", "changes"}};
  std::string events;
  for (const Series& series : all) {
    const Result& cell = series.latest;
    sheet.push_back({cell.system, row_name(cell), cell.label, cell.toolchain,
                     std::to_string(series.points.size()), series.points.back().date.substr(0, 10),
                     series.levels.empty() ? "-" : format_figure(series.levels.back().value),
                     cell.unit, series.noise ? fmt::format("{:.1f}%", 100 * *series.noise) : "-",
                     series.noise ? std::to_string(series.changes.size()) : "-"});
    if (const std::string own = events_text(series); !own.empty())
      events += fmt::format("\n{}{}{}\n{}", cell.system, cell.system.empty() ? "" : ": ",
                            name_of_series(series), own);
  }
  const auto few = std::ranges::count_if(all, [](const Series& series) { return !series.noise; });
  if (few > 0)
    events += fmt::format(
        "\n{} of {} cells have fewer than four rates, which is too few to find a change.\n", few,
        all.size());
  return to_text(sheet) + events;
}

Json history_json(const std::vector<Series>& all) {
  return {{"series", each(all, [](const Series& series) {
             const Result& cell = series.latest;
             return Json{
                 {"system", cell.system},
                 {"model", cell.model},
                 {"label", cell.label},
                 {"toolchain", cell.toolchain},
                 {"swept", encode(cell.swept)},
                 {"unit", cell.unit},
                 {"level", series.levels.empty() ? Json() : Json(series.levels.back().value)},
                 {"noise", encode(series.noise)},
                 {"regression", series.has_regressed()},
                 {"points", each(series.points, point_json)},
                 {"changes", each(series.changes, std::bind_front(change_json, std::cref(series)))},
                 {"unconfirmed",
                  series.unconfirmed ? change_json(series, *series.unconfirmed) : Json()}};
           })}};
}

std::vector<TestCase> history_cases(const std::vector<Series>& all) {
  return each(all, [](const Series& series) {
    std::vector<std::string> faults;
    for (std::size_t i = 0; i < series.changes.size(); ++i) {
      if (series.changes[i].is_regression) faults.push_back(change_text(series, i));
    }
    if (series.has_stopped) faults.push_back(failure_text(series.points.back()));
    TestCase test = case_of_faults(series.latest.system, name_of_series(series), faults);
    if (faults.empty() && !series.noise) {
      test.outcome = TestCase::Outcome::kSkipped;
      test.message = "fewer than four rates are too few to find a change";
    }
    return test;
  });
}

}  // namespace cnnbench::history
