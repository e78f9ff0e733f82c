#include "report/tables.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "report/results.hpp"

namespace cnnbench {

namespace {

using enum ColumnType;

// Programs rely on these names and their order: add only at the end.
const std::vector<std::pair<ColumnType, std::string_view>> kColumnRuns{
    {kText, "system host toolchain engine model label device device_name"},
    {kCount, "device_count nodes ranks intra_threads inter_threads batch_size global_batch_size"},
    {kText, "precision mode"},
    {kCount, "num_batches"},
    {kText, "status"},
    {kNumber, "images_per_second ci_low ci_high time_seconds final_loss peak_memory_mb cores_busy"},
    {kNumber, "percent_of_peak"},
    {kText, "warnings reason kernels optimizer"},
    {kNumber, "learning_rate weight_decay momentum"},
    {kCount, "seed num_warmup_batches repeats"},
    {kText, "cell variable_update"},
    {kNumber, "scaling_efficiency communication_seconds"},
    {kCount, "bytes_per_step"},
    {kText, "slowest_host"},
    {kNumber, "cores_at_barriers su_per_million_images"},
    {kText, "data date source sweep order"},
    {kNumber, "gpu_watts images_per_joule gpu_memory_mb host_to_device_gb_per_second"},
    {kNumber, "all_reduce_gb_per_second"},
    {kCount, "image_size num_classes"},
    {kSwitch, "deterministic"},
    {kCount, "readers"},
    {kNumber, "storage_images_per_second storage_mb_per_second decoding_images_per_second"},
    {kNumber, "trainer_images_per_second input_wait_share"},
    {kCount, "input_bytes_per_step"},
    {kNumber, "page_cache_share"},
    {kCount, "skipped_images"},
    {kNumber, "duration_seconds initial_images_per_second sustained_images_per_second"},
    {kNumber, "slowdown_at_seconds throttled_at_seconds highest_celsius"},
    {kCount, "replayed_steps"},
    {kText, "ci_scope"}};

}  // namespace

const std::vector<std::string>& result_columns() {
  static const std::vector<std::string> kColumns = [] {
    std::vector<std::string> columns;
    for (const auto& run : kColumnRuns)
      std::ranges::move(split(run.second, ' '), std::back_inserter(columns));
    return columns;
  }();
  return kColumns;
}

ColumnType column_type(const std::string& name) {
  static const auto kTypes = [] {
    std::map<std::string, ColumnType> types;
    for (const auto& [type, names] : kColumnRuns) {
      for (const std::string& own : split(names, ' ')) types[own] = type;
    }
    return types;
  }();
  return kTypes.at(name);
}

Sheet results_sheet(const std::vector<Json>& results) {
  Sheet sheet{result_columns()};
  for (const Json& result : results) {
    auto& row = sheet.emplace_back();
    for (const std::string& column : result_columns()) row.push_back(field_text(result, column));
    // These two let `import` rebuild table.csv.
    std::vector<std::string> swept;
    for (const auto& entry : result.at("swept").items())
      swept.push_back(entry.key() + "=" + entry.value().get<std::string>());
    const auto set = [&](const char* column, const std::string& text) {
      row[std::ranges::find(result_columns(), column) - result_columns().begin()] = text;
    };
    set("ci_scope", interval_scope(result));
    set("sweep", join(swept, "; "));
    set("order", fmt::format("d{} t{}", result.at("position").at("device").dump(),
                             result.at("position").at("toolchain").dump()));
  }
  return sheet;
}

void restore_position(Json& result) {
  result.emplace("swept", Json::object());
  for (const std::string& entry : split(field_text(result, "sweep"), ';')) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string::npos)
      result["swept"][std::string(trim(entry.substr(0, equals)))] = entry.substr(equals + 1);
  }
  const auto order = split(field_text(result, "order") + " ", ' ');
  const auto number = [](const std::string& word) {
    return std::clamp<std::int64_t>(parse_integer(word.substr(word.empty() ? 0 : 1)).value_or(0), 0,
                                    1'000'000);
  };
  result["position"] = {{"cell", 0}, {"device", number(order[0])}, {"toolchain", number(order[1])}};
  for (const char* key : {"sweep", "order"}) result.erase(key);
}

ReportTable::ReportTable(const std::vector<Json>& results) : row_keys{"model"} {
  constexpr std::array kMetrics{std::pair{"images_per_second", "images/second"},
                                std::pair{"time_seconds", "time (seconds)"}};
  using Place = std::tuple<int, std::string, std::size_t, int, std::string>;
  const auto place = [](const Json& result, std::size_t metric) {
    const Json& position = result.at("position");
    return Place{position.at("device"), result.at("label"), metric, position.at("toolchain"),
                 result.at("toolchain")};
  };
  const auto elsewhere = [&](const Json& result) {
    return field_text(result, "system") != field_text(results[0], "system");
  };
  if (std::ranges::any_of(results, elsewhere)) row_keys.emplace_back("system");
  std::map<Place, std::size_t> column_of;
  for (const Json& result : results) {
    for (std::size_t metric = 0; metric < kMetrics.size(); ++metric)
      column_of[place(result, metric)];
    for (const auto& entry : result.at("swept").items()) {
      if (std::ranges::count(row_keys, entry.key()) == 0) row_keys.push_back(entry.key());
    }
  }
  for (auto& [where, column] : column_of) {
    column = columns.size();
    const auto& [key, title] = kMetrics.at(std::get<2>(where));
    columns.push_back({std::get<1>(where), title, std::get<4>(where), key});
  }
  std::map<std::vector<std::string>, std::size_t> row_of;
  for (const Json& result : results) {
    std::vector<std::string> heading;
    heading.reserve(row_keys.size());
    for (const std::string& key : row_keys)
      heading.push_back(field_text(result["swept"].contains(key) ? result["swept"] : result, key));
    const auto [entry, is_new] = row_of.emplace(heading, rows.size());
    if (is_new) rows.push_back({heading, std::vector<const Json*>(columns.size())});
    for (std::size_t metric = 0; metric < kMetrics.size(); ++metric)
      rows[entry->second].cells[column_of[place(result, metric)]] = &result;
  }
}

std::string ReportTable::Row::figure(std::size_t column, const ReportTable& table) const {
  const Json* cell = cells[column];
  const std::string text =
      cell != nullptr && is_ok(*cell) ? field_text(*cell, table.columns[column].key) : "";
  return text.empty() ? "-" : text;
}

Sheet report_sheet(const std::vector<Json>& results) {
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

std::string warnings_text(const std::vector<Json>& results) {
  constexpr std::size_t kMostLines = 5;
  std::string text;
  for (const Json& result : results) {
    if (result.contains("lost")) text += fmt::format("lost: {}\n", field_text(result, "reason"));
  }
  // An audit's finding has its own figures in each cell, and its code in front.
  std::map<std::string, std::vector<std::string>> by_kind;
  for (const Json& result : results) {
    std::set<std::string> own;
    for (const std::string warning : result.value("warnings", Json::array())) {
      const std::string kind = warning.substr(0, warning.find(':'));
      if (own.insert(kind).second) by_kind[kind].push_back(warning);
    }
  }
  std::vector<std::vector<std::string>> kinds;
  kinds.reserve(by_kind.size());
  for (auto& entry : by_kind) kinds.push_back(std::move(entry.second));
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
