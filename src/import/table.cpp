#include "import/table.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/lines.hpp"
#include "import/grid.hpp"
#include "import/headings.hpp"
#include "protocol/status.hpp"

namespace cnnbench {
namespace {

constexpr std::size_t kMostBytes = std::size_t{64} << 20U;
constexpr std::size_t kMostTitleRows = 30;

bool listed(const std::string& key, std::string_view list) {
  return std::ranges::count(split(list, ' '), key) > 0;
}

/// A column of rates, with what its heading says of them.
struct RateColumn {
  std::size_t column;
  Json facts = Json::object();
  std::optional<std::size_t> time_column{};
};

/// Long tables have a column of models and one of rates. Wide ones have a column for each model, or
/// for each system; `table.csv` has one for each device and toolchain.
struct Layout {
  Layout(const Grid::Row& headings, const Grid::Row* first) {
    std::vector<std::size_t> unknown;
    for (std::size_t column = 0; column < headings.fields.size(); ++column) {
      if (!read_heading(headings, column)) unknown.push_back(column);
    }
    const bool by_row = fields.contains("model");
    if (!by_row && (rates.empty() || !rates[0].facts.contains("model"))) rates.clear();
    if (by_row && rates.empty() && first != nullptr && known_model(first->at(fields["model"]))) {
      // Anything else in such a table could be a time or a size, so only plain names count as
      // systems.
      for (const std::size_t column : unknown) {
        if (names_other_measure(headings.at(column))) {
          rates.clear();
          break;
        }
        rates.push_back({column, {{"system", headings.at(column)}}});
      }
    } else if (!by_row && !rates.empty()) {
      for (const std::size_t column : unknown) {
        const std::string sample = first != nullptr ? first->at(column) : "";
        const bool figure = sample.find_first_not_of("0123456789.,- ") == std::string::npos;
        if (column > 0 && figure && !names_other_measure(headings.at(column)))
          rates.push_back({column, {{"model", headings.at(column)}}});
      }
      if (fields.contains("device_name")) fields.emplace("system", fields["device_name"]);
      if (rates[0].column > 0 && column_meaning(headings.at(0)).empty())
        fields.emplace("system", 0);
    }
  }

  static bool names_other_measure(const std::string& heading) {
    const std::string name = to_lower(heading);
    return std::ranges::any_of(
        split("time,ms),_ms,latency,param,acc,top1,top5,size,count,memory,price,cost,watt,power,"
              "note,comment,total,mean,average,score",
              ','),
        [&](const std::string& word) { return name.find(word) != std::string::npos; });
  }

  bool read_heading(const Grid::Row& headings, std::size_t column) {
    const std::string heading = headings.at(column);
    const std::string meaning = column_meaning(heading);
    const std::string lower = to_lower(heading);
    if (const std::size_t at = lower.find(" images/second "); at != std::string::npos) {
      RateColumn& rate = rates.emplace_back(RateColumn{
          column, {{"label", heading.substr(0, at)}, {"toolchain", heading.substr(at + 15)}}});
      const std::string time = lower.substr(0, at) + " time (seconds) " + lower.substr(at + 15);
      for (std::size_t other = 0; other < headings.fields.size(); ++other) {
        if (to_lower(headings.at(other)) == time) rate.time_column = other;
      }
    } else if (meaning == "images_per_second") {
      rates.push_back({column});
      if (!mode_in_heading(heading).empty()) rates.back().facts["mode"] = mode_in_heading(heading);
    } else if (const auto model = known_model(heading)) {
      rates.push_back({column, {{"model", *model}}});
    } else if (!meaning.empty()) {
      fields.emplace(meaning, column);
    } else {
      return heading.empty();
    }
    return true;
  }

  std::map<std::string, std::size_t> fields;
  std::vector<RateColumn> rates;
};

Json read_fields(const Grid& grid, const Grid::Row& row, const Layout& layout) {
  Json facts{{"line", row.line}};
  for (const auto& [key, column] : layout.fields) {
    if (listed(key,
               "device_count gpus nodes ranks intra_threads inter_threads batch_size "
               "global_batch_size num_batches seed num_warmup_batches repeats bytes_per_step")) {
      const auto value =
          listed(to_lower(row.at(column)), "max auto") ? std::nullopt : grid.number(row, column);
      if (value && (*value < 0 || *value > 1e15 || *value != std::floor(*value)))
        grid.fail(row, fmt::format("the {} {} is not a count", key, quote(row.at(column))));
      if (value) facts[key] = static_cast<std::int64_t>(*value);
    } else if (listed(key,
                      "ci_low ci_high time_seconds final_loss peak_memory_mb cores_busy "
                      "percent_of_peak learning_rate weight_decay momentum scaling_efficiency "
                      "communication_seconds cores_at_barriers su_per_million_images")) {
      if (const auto value = grid.number(row, column)) facts[key] = *value;
    } else if (!row.at(column).empty()) {
      facts[key] = listed(key, "status device precision mode engine kernels optimizer")
                       ? to_lower(row.at(column))
                       : row.at(column);
    }
  }
  try {
    if (facts.contains("status"))
      facts["status"] = name_of(parse_name<Status>(facts["status"].get<std::string>()));
  } catch (const InputError& error) {
    grid.fail(row, error.what());
  }
  return facts;
}

void read_row(const Grid& grid, const Grid::Row& row, const Layout& layout,
              std::vector<Json>& results) {
  const Json shared = read_fields(grid, row, layout);
  for (const auto& [column, facts, time_column] : layout.rates) {
    Json& result = results.emplace_back(shared);
    result.update(facts);
    if (!result.contains("model")) grid.fail(row, "this row names no model");
    const auto rate = grid.number(row, column);
    if (rate < 0 && rate)
      grid.fail(row, fmt::format("the rate {} is negative", quote(row.at(column))));
    if (rate > 0 && result.value("status", "ok") == "ok") {
      result.update({{"status", "ok"}, {"images_per_second", *rate}});
    } else if (result.value("status", "ok") == "ok") {
      result.update({{"status", to_lower(row.at(column)) == "oom" ? "out_of_memory" : "incomplete"},
                     {"reason", "the table has no result"}});
    }
    if (const auto time = time_column ? grid.number(row, *time_column) : std::nullopt)
      result["time_seconds"] = *time;
    // The columns after `model` in table.csv are swept keys.
    for (const auto& [key, own] : layout.fields) {
      if (facts.contains("label") && key != "model" && key != "system")
        result["swept"][key] = row.at(own);
    }
  }
}

std::vector<Json> read_rows(const Grid& grid, std::size_t header, const Layout& layout) {
  const std::vector<std::string>& headings = grid.rows[header].fields;
  std::vector<Json> results;
  for (std::size_t i = header + 1; i < grid.rows.size(); ++i) {
    const Grid::Row& row = grid.rows[i];
    const auto filled =
        std::ranges::count_if(row.fields, [](const std::string& field) { return !field.empty(); });
    const bool remark =
        filled == 1 && !row.at(0).empty() && (row.fields.size() == 1 || !known_model(row.at(0)));
    const bool total = listed(to_lower(row.at(0)), "total sum mean average geomean");
    if (remark || total || row.fields == headings || row.at(0).starts_with('#')) continue;
    const auto last = std::find_if(row.fields.rbegin(), row.fields.rend(),
                                   [](const std::string& field) { return !field.empty(); });
    if (row.fields.rend() - last > std::ssize(headings)) {
      grid.fail(row, fmt::format("this row has {} fields under {} headings; a comma in a number or "
                                 "a name needs quotes",
                                 row.fields.size(), headings.size()));
    }
    read_row(grid, row, layout, results);
  }
  if (results.empty()) grid.fail(grid.rows[header], "no results follow these headings");
  return results;
}

}  // namespace

std::vector<Json> read_table(const fs::path& path) {
  const std::string text = decode_text(read_input_file(path, kMostBytes));
  std::optional<InputError> problem;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    std::optional<Grid> grid;
    try {
      grid.emplace(path.string(), text, delimiter);
    } catch (const InputError& error) {
      if (!problem) problem = error;
      continue;
    }
    for (std::size_t header = 0; header < std::min(kMostTitleRows, grid->rows.size()); ++header) {
      const Layout layout(grid->rows[header],
                          header + 1 < grid->rows.size() ? &grid->rows[header + 1] : nullptr);
      const bool is_data = std::ranges::any_of(
          grid->rows[header].fields,
          [](const std::string& field) { return parse_number(field).has_value(); });
      if (!layout.rates.empty() && !is_data && layout.rates.size() + layout.fields.size() > 1)
        return read_rows(*grid, header, layout);
    }
  }
  if (problem) throw InputError(*problem);
  return {};
}

}  // namespace cnnbench
