#include "base/dates.hpp"
#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

using history::Change;
using history::Series;

std::string signed_percent(double ratio) { return fmt::format("{:+.1f}", 100 * (ratio - 1)); }

std::string causes_of(const Change& change) {
  std::vector<std::string> parts;
  for (const Difference& own : change.differences) {
    if (own.key != "layout" && own.key != "cores_busy" && own.key != "program")
      parts.push_back(fmt::format("{}: from {} to {}", words_for(own.key), own.base, own.other));
  }
  return parts.empty() ? "Nothing that is recorded" : listed(parts, 5);
}

Chart chart_of_history(const Series& series) {
  const auto day_of = [](const history::Point& point) {
    return days_since_1970(point.date.substr(0, 10));
  };
  const auto dated = std::ranges::find_if(
      series.points, [&](const auto& point) { return day_of(point).has_value(); });
  // Runs within a day or two are told apart by their numbers.
  const bool by_date = day_of(series.points.back()).value_or(0) >= *day_of(*dated) + 2;
  const auto x_of = [&](std::size_t i) {
    return by_date ? day_of(series.points[i]) : static_cast<double>(i + 1);
  };
  Line runs{"a run", {}, Line::Style::kDots};
  Line odd{"an odd or disturbed run", {}, Line::Style::kCrosses};
  Line level{"the level", {}, Line::Style::kSteps};
  Lines lines{by_date ? fmt::format("Date, from {}", dated->date.substr(0, 10)) : "Run",
              capitalised(unit_in_words(series.latest.unit)),
              {},
              by_date ? Axis::Kind::kDays : Axis::Kind::kCounts,
              false};
  for (std::size_t i = 0, changes = 0; i < series.points.size(); ++i) {
    const history::Point& point = series.points[i];
    const bool moves = changes < series.changes.size() && series.changes[changes].point == i;
    if (moves) ++changes;
    if (!point.rate || !x_of(i)) continue;
    (point.outlier || !point.disturbance.empty() ? odd : runs)
        .points.emplace_back(*x_of(i), *point.rate);
    if (moves) {
      level.points.emplace_back(*x_of(i), series.levels[changes - 1].value);
      lines.marks.emplace_back(*x_of(i),
                               signed_percent(series.changes[changes - 1].ratio.value) + "%");
    }
    if (series.noise && (moves || level.points.empty() || i + 1 == series.points.size()))
      level.points.emplace_back(*x_of(i), series.levels[changes].value);
  }
  lines.lines = {runs, odd, level};
  return line_chart(fmt::format("{}: {}", series.latest.system, full_name(series.latest)), lines);
}

void add_other_days(const System& system, Document& page) {
  Table table = make_table("The latest of them; history.csv has all",
                           {"Date", "Benchmark", "Devices", "Software", "Unit"}, {"Rate"});
  for (const Result& result : system.other_days) {
    table.body.push_back({{result.date.substr(0, 10)},
                          {benchmark_name(result)},
                          {result.label},
                          {result.toolchain},
                          {unit_in_words(result.unit)},
                          rate_field(result)});
  }
  page.add_group(Fold{"Results of other days on " + system.name}, [&] { page.add(table); });
}

}  // namespace

void add_history(const System& system, Document& page) {
  Table table = make_table("Changes of level on " + system.name + ", with 95% intervals",
                           {"Date", "Benchmark", "What else changed"}, {"Percent"});
  std::vector<const Series*> drawn;
  for (const Series& series : system.histories) {
    drawn.push_back(&series);
    for (const Change& change : series.changes) {
      const Estimate& ratio = change.ratio;
      table.body.push_back({{series.points[change.point].date.substr(0, 10)},
                            {full_name(series.latest)},
                            {causes_of(change)},
                            {signed_percent(ratio.value),
                             signed_percent(ratio.low()) + " to " + signed_percent(ratio.high())}});
    }
  }
  std::ranges::stable_sort(table.body, std::greater{},
                           [](const Table::Row& row) { return row[0].text; });
  const std::size_t changed =
      std::ranges::count_if(drawn, [](const Series* series) { return !series->changes.empty(); });
  const std::size_t judged =
      std::ranges::count_if(drawn, [](const Series* series) { return series->noise.has_value(); });
  if (judged > 0) {
    page.add(Paragraph{
        changed == 0
            ? fmt::format("On {}, no rate has changed by more than its noise.", system.name)
            : fmt::format("On {}, the rate has changed in {}, most recently on {}.", system.name,
                          share_of(changed, judged), table.body[0][0].text)});
  }
  page.add(table);
  std::ranges::stable_partition(drawn,
                                [](const Series* series) { return !series->changes.empty(); });
  for (std::size_t i = 0; i < std::min(kMostCharts, drawn.size()); ++i)
    page.add(chart_of_history(*drawn[i]));
  if (drawn.size() > kMostCharts)
    page.add(
        Paragraph{fmt::format("Of {} histories, {} are drawn, beginning with those that changed.",
                              drawn.size(), kMostCharts),
                  Paragraph::Kind::kNote});
  add_other_days(system, page);
}

}  // namespace cnnbench::page
