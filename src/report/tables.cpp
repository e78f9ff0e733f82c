#include "report/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"

namespace cnnbench {
namespace {

// Programs rely on these names and their order: add only at the end.
const std::vector<std::string> kColumns = split(
    "system,host,toolchain,engine,model,label,device,device_name,device_count,nodes,ranks,"
    "intra_threads,inter_threads,batch_size,global_batch_size,precision,mode,num_batches,status,"
    "images_per_second,ci_low,ci_high,time_seconds,final_loss,peak_memory_mb,cores_busy,"
    "percent_of_peak,warnings,reason,kernels,optimizer,learning_rate,weight_decay,momentum,seed,"
    "num_warmup_batches,repeats,cell",
    ',');

std::string field(const Json& result, const std::string& key) {
  const Json value = result.value(key, Json());
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  if (value.is_array()) return join(value.get<std::vector<std::string>>(), "; ");
  const bool setting = key == "learning_rate" || key == "weight_decay" || key == "momentum";
  return value.is_number_float() && !setting ? format_figure(value) : value.dump();
}

std::vector<std::string> row_heading(const Json& result) {
  std::vector<std::string> heading{result.at("model")};
  for (const Json& value : result.at("swept")) heading.push_back(value);
  return heading;
}

struct Column {
  int device;
  int metric;
  int toolchain;

  auto operator<=>(const Column&) const = default;
};

constexpr std::array kMetrics{std::pair{"images_per_second", "images/second"},
                              std::pair{"time_seconds", "time (seconds)"}};

}  // namespace

Sheet results_sheet(const std::vector<Json>& results) {
  Sheet sheet{kColumns};
  for (const Json& result : results) {
    auto& row = sheet.emplace_back();
    for (const std::string& column : kColumns) row.push_back(field(result, column));
  }
  return sheet;
}

Sheet report_sheet(const std::vector<Json>& results) {
  std::map<Column, std::string> headings;
  std::vector<std::pair<std::vector<std::string>, std::map<Column, std::string>>> rows;
  for (const Json& result : results) {
    if (rows.empty() || rows.back().first != row_heading(result))
      rows.push_back({row_heading(result), {}});
    const Json& position = result.at("position");
    for (int metric = 0; metric < std::ssize(kMetrics); ++metric) {
      const auto& [key, title] = kMetrics.at(metric);
      const Column column{position.at("device"), metric, position.at("toolchain")};
      headings[column] =
          fmt::format("{} {} {}", field(result, "label"), title, field(result, "toolchain"));
      if (result.at("status") == "ok") rows.back().second[column] = field(result, key);
    }
  }
  Sheet sheet{{"model"}};
  for (const auto& entry : results.at(0).at("swept").items()) sheet[0].push_back(entry.key());
  for (const auto& [column, heading] : headings) sheet[0].push_back(heading);
  for (const auto& [heading, figures] : rows) {
    auto& row = sheet.emplace_back(heading);
    for (const auto& entry : headings) {
      row.push_back(figures.contains(entry.first) ? figures.at(entry.first) : "-");
    }
  }
  return sheet;
}

}  // namespace cnnbench
