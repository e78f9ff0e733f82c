#include "report/results.hpp"

#include <nlohmann/json.hpp>

#include "base/dates.hpp"
#include "base/error.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "report/lost.hpp"
#include "report/tables.hpp"

namespace cnnbench {
namespace {

class Damaged : public InputError {
 public:
  using InputError::InputError;
};

Json read_result(const fs::path& file) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 30U;
  try {
    Json result = Json::parse(read_input_file(file, kMostBytes));
    if (result.at("format_version").get<int>() > kFormatVersion) {
      throw InputError("{}: format version {} needs a newer cnnbench", file.string(),
                       result["format_version"].dump());
    }
    for (const char* key : {"cell", "model", "status", "label", "toolchain"})
      result.at(key).get_ref<std::string&>();
    for (const char* key : {"cell", "device", "toolchain"})
      result.at("position").at(key).get<int>();
    result.at("swept").get<std::map<std::string, std::string>>();
    result.at("runs").get_ref<Json::array_t&>();
    if (is_ok(result)) result.at("images_per_second").get<double>();
    result["cell"] = file.parent_path().filename().string();
    hide_secrets(result);  // the first release stored them
    return result;
  } catch (const Json::exception& error) {
    throw Damaged("{}: this is not a whole result, so `run --resume` would run its cell again: {}",
                  file.string(), error.what());
  }
}

/// The first release stored an imported date as it was written.
void standardise_dates(std::vector<Json>& results) {
  const auto file_of = [](const Json& result) {
    return split(field_text(result, "source"), ':')[0];
  };
  std::map<std::string, std::vector<std::string>> dates;
  for (const Json& result : results) {
    if (result.contains("imported")) dates[file_of(result)].push_back(field_text(result, "date"));
  }
  std::map<std::string, std::optional<DateOrder>> orders;
  for (const auto& [file, own] : dates) orders[file] = order_of_dates(own);
  for (Json& result : results) {
    const std::string text = field_text(result, "date");
    if (!result.contains("imported") || text.empty()) continue;
    const std::vector<std::string> readings = read_date(text, orders[file_of(result)]);
    result["date"] = readings.size() == 1 ? Json(readings[0]) : Json();
    if (readings.size() != 1) {
      result["warnings"].push_back(
          fmt::format("the date {} {}", quote(text),
                      readings.empty() ? "could not be read" : "may be " + join(readings, " or ")));
    }
  }
}

}  // namespace

std::vector<Json> read_results(const fs::path& folder, IfDamaged damaged) {
  if (!fs::is_directory(folder / "cells")) return {};
  std::vector<Json> results;
  std::map<std::string, std::string> unreadable;
  for (const auto& entry : fs::directory_iterator(folder / "cells")) {
    const std::string name = entry.path().filename();
    const fs::path file = entry.path() / "result.json";
    try {
      if (fs::exists(file)) {
        results.push_back(read_result(file));
      } else if (entry.is_directory() && !name.starts_with('.')) {
        unreadable[name] = file.string() + " is missing";
      }
    } catch (const Damaged&) {
      if (damaged == IfDamaged::kRefuse) throw;
      unreadable[name] = file.string() + " is damaged";
    }
  }
  std::ranges::move(lost_results(folder, results, unreadable), std::back_inserter(results));
  std::vector<std::tuple<int, std::string, std::size_t>> order;
  order.reserve(results.size());
  for (const Json& result : results)
    order.emplace_back(result["position"]["cell"], result["cell"], order.size());
  std::ranges::sort(order);
  std::vector<Json> sorted;
  sorted.reserve(order.size());
  for (const auto& entry : order) sorted.push_back(std::move(results[std::get<2>(entry)]));
  standardise_dates(sorted);
  return sorted;
}

std::vector<Json> require_results(const fs::path& folder) {
  std::vector<Json> results = read_results(folder);
  if (results.empty())
    throw InputError("{}: no results here; `cnnbench run` or `import` writes such a folder",
                     folder.string());
  return results;
}

void write_result(const fs::path& folder, const Json& result) {
  const fs::path own = folder / "cells" / result.at("cell").get<std::string>();
  fs::create_directories(own);
  write_file(own / "result.json", json_document(result));
}

void write_tables(const fs::path& folder, const std::vector<Json>& results) {
  write_file(folder / "results.csv", to_csv(results_sheet(results)));
  write_file(folder / "table.csv", to_csv(report_sheet(results)));
}

void hide_secrets(Json& result) {
  static const Secrets kOfEnvironment;
  Secrets secrets = kOfEnvironment;
  std::vector<Json*> parts;
  for (const char* key : {"toolchain_settings", "preflight", "reason", "warnings"}) {
    if (result.contains(key)) parts.push_back(&result[key]);
  }
  for (Json& run : result.at("runs")) {
    for (const char* key : {"provenance", "reason", "warnings"}) {
      if (run.contains(key)) parts.push_back(&run[key]);
    }
  }
  for (const Json* part : parts) secrets.learn_from(*part);
  for (Json* part : parts) secrets.hide_in(*part);
}

std::string field_text(const Json& result, const std::string& key) {
  const auto found = result.find(key);
  if (found == result.end() || found->is_null()) return "";
  const Json& value = *found;
  if (value.is_string()) return value;
  if (value.is_array()) return join(value.get<std::vector<std::string>>(), "; ");
  const bool setting = key == "learning_rate" || key == "weight_decay" || key == "momentum";
  return value.is_number_float() && !setting ? format_figure(value) : value.dump();
}

bool has_repeats(const Json& result) {
  if (result.contains("rates")) return result["rates"].size() > 1;
  return parse_integer(field_text(result, "repeats")) > 1;
}

std::string interval_scope(const Json& result) {
  if (field_text(result, "ci_low").empty()) return "";
  if (has_repeats(result)) return "between processes";
  return result.contains("rates") || result.contains("repeats") ? "within one process" : "unknown";
}

std::string interval_text(const Json& result) {
  const std::string scope = interval_scope(result);
  if (scope.empty()) return "";
  return fmt::format("95%{}: {} to {}",
                     has_repeats(result)  ? ""
                     : scope == "unknown" ? ", of unknown scope"
                                          : " " + scope,
                     field_text(result, "ci_low"), field_text(result, "ci_high"));
}

bool is_ok(const Json& result) { return result.at("status") == "ok"; }

}  // namespace cnnbench
