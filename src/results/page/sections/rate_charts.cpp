

#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

/// Rows of one chart, which share a unit, a kind of device and a scale.
using Band = std::vector<const Result*>;

/// A bar that is a thirtieth of the longest cannot be read, so such rows start another chart.
std::vector<Band> split_by_size(const std::vector<const Result*>& cells) {
  constexpr double kWidestSpread = 30;
  std::map<std::string, double> longest;
  for (const Result* cell : cells) {
    double& own = longest[benchmark_name(*cell)];
    own = std::max(own, *cell->rate);
  }
  std::vector<double> sizes = values_in(longest);
  std::ranges::sort(sizes, std::greater{});
  std::vector<double> tops;
  for (const double size : sizes) {
    if (tops.empty() || size * kWidestSpread < tops.back()) tops.push_back(size);
  }
  std::vector<Band> bands(tops.size());
  for (const Result* cell : cells) {
    const double own = longest[benchmark_name(*cell)];
    bands[std::ranges::count_if(tops, [&](double top) { return top >= own; }) - 1].push_back(cell);
  }
  return bands;
}

Chart chart_of(const Band& band) {
  const Result& first = *band[0];
  const auto all = [&](auto same) { return std::ranges::all_of(band, same); };
  const bool one_label = all([&](const Result* cell) { return cell->label == first.label; });
  const bool one_toolchain =
      all([&](const Result* cell) { return cell->toolchain == first.toolchain; });
  const std::string unit = capitalised(unit_in_words(first.unit));
  Bars bars{unit + ", more is better"};
  for (const Result* cell : band)
    bars.set(benchmark_name(*cell),
             one_label       ? cell->toolchain
             : one_toolchain ? cell->label
                             : setup_name(*cell),
             bar_of(*cell));
  if (one_label && one_toolchain) bars.series.clear();
  const bool has_intervals = !all([](const Result* cell) { return !cell->ci_low; });
  return bar_chart(
      unit + (one_label ? " on " + first.label : "") +
          (one_toolchain && first.toolchain != "unknown" ? " with " + first.toolchain : "") +
          (has_intervals ? ", with 95% intervals" : ""),
      bars);
}

}  // namespace

void add_rate_charts(const System& system, Document& page) {
  const auto kind_of = [](const Result& result) {
    return result.ok() && result.rate > 0 ? result.unit + result.device : "";
  };
  for (const std::string& kind : distinct(system.results, kind_of)) {
    Band cells = entrant_of(system).cells;
    std::erase_if(cells, [&](const Result* cell) { return kind_of(*cell) != kind; });
    for (const Band& band : split_by_size(cells)) page.add(chart_of(band));
  }
}

void add_ratios(const System& system, Document& page) {
  const Comparison comparison = compare_by(system.results, "toolchain");
  if (comparison.pairs.empty()) return;
  const std::string base = comparison.pairs[0].base_name;
  Table table = make_table("Each rate over that with " + base + ", with its 95% interval",
                           {"Benchmark", "Devices", "Software", "Verdict"}, {"Ratio"});
  Bars bars{"Times as fast as " + base, {}, {}, 1};
  const bool one_label = distinct(system.results, &Result::label).size() == 1;
  for (const Pair& pair : comparison.pairs) {
    const Result& other = *pair.other;
    const Estimate ratio = shown_ratio(pair);
    const std::string verdict = pair.weak                          ? "single runs"
                                : pair.verdict() == Verdict::kSame ? "within 5%"
                                : pair.verdict() == Verdict::kInconclusive
                                    ? "cannot be told apart"
                                    : name_of(pair.verdict());
    std::vector<std::string> marks = pair.marks;
    std::erase_if(marks, [](const std::string& mark) {
      return mark == "across engines" || mark == "imported";
    });
    table.body.push_back({{benchmark_name(other)},
                          {other.label},
                          {other.toolchain},
                          {verdict, in_words(join(marks, ", "))},
                          ratio_field(ratio)});
    // With the base among them, each toolchain keeps the colour that its rates have.
    if (one_label) bars.set(benchmark_name(other), base, {1});
    bars.set(benchmark_name(other), one_label ? other.toolchain : setup_name(other), bar_of(ratio));
  }
  page.add(bar_chart("Speed as a multiple of " + base, bars));
  page.add(table);
}

}  // namespace cnnbench::page
