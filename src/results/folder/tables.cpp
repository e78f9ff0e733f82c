#include "results/folder/tables.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/fold.hpp"
#include "base/text.hpp"
#include "results/probes/findings.hpp"
#include "results/probes/link_verdict.hpp"
#include "schema/fields.hpp"

namespace cnnbench {

Sheet results_sheet(const std::vector<Result>& results) {
  Sheet sheet{each(all_columns(), &Field::name)};
  for (Result result : results) {
    result.ci_scope = result.interval_scope();
    result.sweep =
        join(each(result.swept, [](const auto& entry) { return entry.first + "=" + entry.second; }),
             "; ");
    result.order = fmt::format("d{} t{}", result.position.device, result.position.toolchain);
    sheet.push_back(each(all_columns(), [&](const Field& column) { return column.text(result); }));
  }
  return sheet;
}

void restore_position(Result& result) {
  for (const std::string& entry : split(std::exchange(result.sweep, ""), ';')) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string::npos)
      result.swept.set(std::string(trim(entry.substr(0, equals))), entry.substr(equals + 1));
  }
  const auto order = split(std::exchange(result.order, "") + " ", ' ');
  const auto number = [](const std::string& word) {
    const auto value = parse_integer(word.substr(word.empty() ? 0 : 1));
    return static_cast<int>(std::clamp<std::int64_t>(value.value_or(0), 0, 1'000'000));
  };
  result.position = {0, number(order[0]), number(order[1])};
}

std::string row_name(const Result& result) {
  std::string name = result.model;
  for (const auto& [key, value] : result.swept) name += fmt::format(", {} {}", key, value);
  return name;
}

std::vector<std::string> units_of(const std::vector<Result>& results) {
  std::vector<std::string> units;
  for (const Result& result : results) {
    if (!result.unit.empty() && std::ranges::count(units, result.unit) == 0)
      units.push_back(result.unit);
  }
  return units;
}

ReportTable::ReportTable(const std::vector<Result>& results) : row_keys{"model"} {
  const std::vector<std::string> units = units_of(results);
  if (units.size() > 1) row_keys.emplace_back("unit");
  const std::string rate =
      units.size() > 1 ? "rate" : unit_in_words(units.empty() ? kImagesPerSecond : units[0]);
  const std::array metrics{std::pair{&Result::rate, rate.c_str()},
                           std::pair{&Result::time_seconds, "time (seconds)"}};
  using Place = std::tuple<int, std::string, std::size_t, int, std::string>;
  const auto place = [](const Result& result, std::size_t metric) {
    return Place{result.position.device, result.label, metric, result.position.toolchain,
                 result.toolchain};
  };
  const auto elsewhere = [&](const Result& result) { return result.system != results[0].system; };
  if (std::ranges::any_of(results, elsewhere)) row_keys.emplace_back("system");
  std::map<Place, std::size_t> column_of;
  for (const Result& result : results) {
    for (std::size_t metric = 0; metric < metrics.size(); ++metric)
      column_of[place(result, metric)];
    for (const auto& entry : result.swept) {
      if (std::ranges::count(row_keys, entry.first) == 0) row_keys.push_back(entry.first);
    }
  }
  for (auto& [where, column] : column_of) {
    column = columns.size();
    const auto& [figure, title] = metrics.at(std::get<2>(where));
    columns.push_back({std::get<1>(where), title, std::get<4>(where), figure});
  }
  // A cell of the user's own model that never ran knows neither its unit nor its sizes, so it goes
  // by another cell of that model.
  std::map<std::string, const Result*> built;
  for (const Result& result : results) {
    if (!result.source_hash.empty()) built.emplace(result.model, &result);
  }
  std::map<std::vector<std::string>, std::size_t> row_of;
  for (const Result& result : results) {
    const auto heading = each(row_keys, [&](const auto& key) {
      const std::string own = row_value(result, key);
      const bool borrows =
          own.empty() && result.source_hash.empty() && built.contains(result.model);
      return borrows ? field_text(*built[result.model], key) : own;
    });
    const auto [entry, is_new] = row_of.emplace(heading, rows.size());
    if (is_new) rows.push_back({heading, std::vector<const Result*>(columns.size())});
    for (std::size_t metric = 0; metric < metrics.size(); ++metric)
      rows[entry->second].cells[column_of[place(result, metric)]] = &result;
  }
}

std::string ReportTable::Row::figure(std::size_t column, const ReportTable& table) const {
  const Result* cell = cells[column];
  const std::string text =
      cell != nullptr && cell->ok() ? figure_text(cell->*table.columns[column].figure) : "";
  return text.empty() ? "-" : text;
}

Sheet report_sheet(const std::vector<Result>& results) {
  const ReportTable table(results);
  Sheet sheet{table.row_keys};
  for (const auto& column : table.columns)
    sheet[0].push_back(join({column.label, column.metric, column.toolchain}, " "));
  for (const auto& own : table.rows) {
    auto& row = sheet.emplace_back(own.heading);
    for (std::size_t column = 0; column < table.columns.size(); ++column)
      row.push_back(own.figure(column, table));
  }
  return sheet;
}

Sheet links_sheet(const std::vector<Result>& results) {
  Sheet sheet{{"a", "b", "gb_per_second", "latency_us", "verdict", "cell"}};
  for (const Result& result : results) {
    const auto links = links_of(result);
    if (!links) continue;
    const auto& [endpoints, a, b, gb_per_second, latency_us] = links->matrix;
    for (std::size_t pair = 0; pair < a.size(); ++pair) {
      sheet.push_back({endpoints[a[pair]].name, endpoints[b[pair]].name,
                       figure_text(gb_per_second[pair]), figure_text(latency_us[pair]),
                       links->verdict.verdict_of(pair), result.cell});
    }
  }
  return sheet;
}

std::string diagnoses_text(const std::vector<Result>& results) {
  const std::vector<std::string> lines = diagnoses(results);
  return lines.empty() ? "" : join(lines, "\n") + "\n\n";
}

std::string warnings_text(const std::vector<Result>& results) {
  constexpr std::size_t kMostLines = 5;
  std::string text;
  for (const Result& result : results) {
    if (result.lost.has_value()) text += fmt::format("lost: {}\n", result.reason);
  }
  // An audit's finding has its own figures in each cell, and its code in front.
  std::map<std::string, std::vector<std::string>> by_kind;
  for (const Result& result : results) {
    std::set<std::string> own;
    for (const std::string& warning : result.warnings) {
      const std::string kind = warning.substr(0, warning.find(':'));
      if (own.insert(kind).second) by_kind[kind].push_back(warning);
    }
  }
  auto kinds = values_in(by_kind);
  std::ranges::stable_sort(kinds, std::greater{}, &std::vector<std::string>::size);
  for (std::size_t i = 0; i < std::min(kMostLines, kinds.size()); ++i) {
    const bool alike = std::ranges::count(kinds[i], kinds[i][0]) == std::ssize(kinds[i]);
    text += fmt::format("warning in {} of {} cells{}: {}\n", kinds[i].size(), results.size(),
                        alike ? "" : ", such as", kinds[i][0]);
  }
  if (kinds.size() > kMostLines)
    text += fmt::format("{} more kinds of warning are in results.csv\n", kinds.size() - kMostLines);
  return text;
}

}  // namespace cnnbench
