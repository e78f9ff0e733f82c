#include "base/dates.hpp"
#include "base/fold.hpp"
#include "results/compare/pairs.hpp"
#include "results/page/sections.hpp"
#include "results/page/svg.hpp"
#include "schema/fields.hpp"

namespace cnnbench::page {
namespace {

constexpr std::size_t kMostBars = 48;
constexpr std::size_t kMostLines = 6;

std::string column_name(const Result& result) { return result.label + " " + result.toolchain; }

std::string first_of(std::size_t shown, std::size_t all) {
  return shown < all ? fmt::format(" (the first {} of {})", shown, all) : "";
}

void add_bars(std::vector<Chart>& charts, std::string title, std::vector<Bar> bars,
              double mark = 0) {
  title += first_of(kMostBars, bars.size());
  bars.resize(std::min(bars.size(), kMostBars));
  // Where all bars have one name, it goes in the title and their groups label them.
  if (bars.size() > 1 && std::ranges::count(bars, bars[0].name, &Bar::name) == std::ssize(bars) &&
      std::ranges::all_of(bars, [](const Bar& bar) { return bar.group.size() <= 23; })) {
    title += ": " + bars[0].name;
    for (Bar& bar : bars) bar.name = std::exchange(bar.group, "");
  }
  if (!bars.empty()) charts.push_back({title, bar_chart(bars, mark)});
}

void add_lines(std::vector<Chart>& charts, std::string title, std::vector<Series> series,
               const char* x_title) {
  title += first_of(kMostLines, series.size());
  series.resize(std::min(series.size(), kMostLines));
  if (!series.empty()) charts.push_back({title, line_chart(series, x_title)});
}

std::string title_of_unit(const std::string& unit) {
  std::string title = unit_in_words(unit);
  title[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(title[0])));
  return title;
}

/// Each unit has a chart of its own, since they share no scale.
void add_rates(const System& system, std::vector<Chart>& charts) {
  for (const std::string& unit : units_of(system.results)) {
    std::vector<Bar> rates;
    bool single = false;
    for (const Result& result : system.results) {
      if (!result.ok() || result.unit != unit) continue;
      rates.push_back({row_name(result), column_name(result), *result.rate,
                       result.ci_low.value_or(0), result.ci_high.value_or(0)});
      single = single || result.interval_scope() == "within one process";
    }
    const bool intervals = std::ranges::any_of(rates, [](const Bar& bar) { return bar.low > 0; });
    add_bars(
        charts,
        title_of_unit(unit) + (single ? ", with 95% intervals (of a single run: within one process)"
                               : intervals ? ", with 95% intervals"
                                           : ""),
        rates);
  }
}

void add_ratios(const System& system, std::vector<Chart>& charts) {
  const Comparison comparison = compare_by(system.results, "toolchain");
  std::vector<Bar> ratios;
  for (const Pair& pair : comparison.pairs) {
    const bool known = pair.ratio.has_interval() && !pair.weak;
    ratios.push_back({pair.row + (pair.marks.empty() ? "" : " (" + join(pair.marks, ", ") + ")"),
                      column_name(*pair.other), pair.ratio.value, known ? pair.ratio.low() : 0,
                      known ? pair.ratio.high() : 0});
  }
  if (!ratios.empty())
    add_bars(charts, "Speed as a multiple of " + comparison.pairs[0].base_name, ratios, 1);
}

void add_scaling(const System& system, std::vector<Chart>& charts) {
  std::map<std::string, std::map<std::string, std::map<double, double>>> by_device;
  for (const Result& result : system.results) {
    if (!result.ok() || result.is_probe() || result.device_count.value_or(0) <= 0) continue;
    const std::string name =
        fmt::format("{} with {}, batch {} {} {}", row_name(result), result.toolchain,
                    field_text(result, "batch_size"), result.precision, result.mode);
    double& best = by_device[result.device][name][result.device_count.value_or(0)];
    best = std::max(best, *result.rate);
  }
  for (const auto& [device, lines] : by_device) {
    std::vector<Series> series;
    double widest = 1;
    for (const auto& [name, rates] : lines) {
      if (rates.size() < 2 || series.size() + 1 == kMostLines) continue;
      Series& line = series.emplace_back(Series{name});
      for (const auto& [count, rate] : rates)
        line.points.emplace_back(count, rate / rates.begin()->second * rates.begin()->first);
      widest = std::max(widest, rates.rbegin()->first);
    }
    if (series.empty()) continue;
    const std::string cut = first_of(
        series.size(),
        std::ranges::count_if(lines, [](const auto& line) { return line.second.size() > 1; }));
    series.push_back({"ideal", {{1, 1}, {widest, widest}}});
    charts.push_back({"Speed-up against the ideal" + cut,
                      line_chart(series, device == "gpu" ? "GPUs" : "cores")});
  }
}

/// These are of the cell that was timed for longest.
void add_details(const System& system, std::vector<Chart>& charts) {
  const Result& longest = *std::ranges::max_element(system.results, {}, [](const Result& r) {
    return r.ok() && !r.runs.empty()
               ? r.time_seconds.value_or(0) * (r.runs[0].seconds_by_kind.empty() ? 1e-6 : 1)
               : 0;
  });
  if (!longest.ok() || longest.runs.empty()) return;
  const Run& run = longest.runs[0];
  const std::string name = fmt::format("{} on {}", row_name(longest), column_name(longest));
  std::vector<Bar> kinds;
  for (const auto& [kind, seconds] :
       std::map(run.seconds_by_kind.begin(), run.seconds_by_kind.end()))
    kinds.push_back({"", kind, 1e3 * seconds});
  std::ranges::sort(kinds, std::greater{}, &Bar::value);
  kinds.resize(std::min<std::size_t>(kinds.size(), 10));
  add_bars(charts, "Milliseconds a step by kind of operation: " + name, kinds);
  const std::vector<double>& steps = run.step_seconds;
  Series line{name};
  for (std::size_t i = 0; i < steps.size(); i += 1 + steps.size() / 1000)
    line.points.emplace_back(i + 1, steps[i]);
  if (steps.size() > 1 && !run.burn_in)
    charts.push_back({"Seconds for each step", line_chart({line}, "step")});
  const auto loads = each(run.audit.value_or(AuditSummary()).load_by_cpu, [](const auto& load) {
    return std::pair{std::to_string(load.first), load.second};
  });
  if (!loads.empty()) charts.push_back({"Percent busy, by CPU: " + name, heat_map(loads)});
}

void add_burn_ins(const System& system, std::vector<Chart>& charts) {
  struct Reading {
    std::function<std::optional<double>(const BurnInSample&)> of;
    std::string title;
    std::string unit{};  ///< of the results that it is for; empty for all
  };
  std::vector<Reading> readings = each(units_of(system.results), [](const std::string& unit) {
    return Reading{&BurnInSample::speed, title_of_unit(unit), unit};
  });
  readings.insert(
      readings.end(),
      {{&Sensors::celsius, "Degrees Celsius"}, {&Sensors::mhz, "MHz"}, {&Sensors::watts, "Watts"}});
  for (const auto& [reading, title, unit] : readings) {
    std::vector<Series> series;
    for (const Result& result : system.results) {
      if (!result.ok() || result.runs.empty() || !result.runs.back().burn_in) continue;
      if (!unit.empty() && result.unit != unit) continue;
      const auto& laps = result.runs.back().burn_in->timeline;
      Series line{fmt::format("{} on {}", row_name(result), column_name(result))};
      for (std::size_t i = 0; i < laps.size(); i += 1 + laps.size() / 1000) {
        if (const auto value = reading(laps[i]))
          line.points.emplace_back(laps[i].seconds / 60, *value);
      }
      if (line.points.size() > 1) series.push_back(line);
    }
    add_lines(charts, title + " during burn-in", series, "minutes");
  }
}

void add_accuracies(const System& system, std::vector<Chart>& charts) {
  std::vector<Series> series;
  for (const Result& result : system.results) {
    if (result.runs.empty() || result.runs.back().evaluations.size() < 2) continue;
    Series& line =
        series.emplace_back(Series{fmt::format("{} on {}", row_name(result), column_name(result))});
    for (const Evaluation& evaluation : result.runs.back().evaluations)
      line.points.emplace_back(evaluation.seconds, 100 * evaluation.accuracy);
  }
  add_lines(charts, "Accuracy on the validation split, in percent", series, "seconds of training");
}

void add_history(const System& system, std::vector<Chart>& charts) {
  std::vector<Series> series;
  std::vector<std::string> dates;
  for (const auto& [name, rates] : system.histories) {
    if (series.size() == kMostLines) break;
    Series& line = series.emplace_back(Series{name});
    for (const auto& [date, rate] : rates)
      line.points.emplace_back(*days_since_1970(dates.emplace_back(date)),
                               100 * rate / rates[0].second);
  }
  std::ranges::sort(dates);
  if (!series.empty())
    charts.push_back(
        {"History, in percent of the first rate" + first_of(series.size(), system.histories.size()),
         line_chart(series, "", dates)});
}

}  // namespace

std::vector<Chart> charts_of(const System& system) {
  std::vector<Chart> charts;
  for (const auto add :
       {add_rates, add_ratios, add_scaling, add_details, add_burn_ins, add_accuracies, add_history})
    add(system, charts);
  return charts;
}

}  // namespace cnnbench::page
