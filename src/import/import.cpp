#include "import/import.hpp"

#include <nlohmann/json.hpp>

#include "import/headings.hpp"
#include "import/table.hpp"
#include "logs/tf_log.hpp"
#include "report/merge.hpp"
#include "report/results.hpp"
#include "report/tables.hpp"

namespace cnnbench {
namespace {

Json facts_of(const LoggedRun& run) {
  Json facts{{"line", run.line}, {"status", name_of(run.status)}, {"reason", run.reason}};
  for (const auto& [key, text] : {std::pair{"model", run.model},
                                  {"framework", run.framework},
                                  {"data", run.data},
                                  {"mode", run.mode},
                                  {"precision", run.precision},
                                  {"optimizer", run.optimizer},
                                  {"variable_update", run.variable_update},
                                  {"device", run.device},
                                  {"device_name", run.device_name}}) {
    if (!text.empty()) facts[key] = text;
  }
  const auto add = [&](const char* key, const auto& value) {
    if (value) facts[key] = *value;
  };
  add("ranks", run.devices);
  add("device_count", run.devices);
  add("batch_size", run.batch_size);
  add("global_batch_size", run.global_batch_size);
  add("num_batches", run.num_batches);
  add("reported_images_per_second", run.rate);
  add("time_seconds", run.wall_seconds);
  add("peak_memory_mb", run.peak_memory_mb);
  if (run.status == Status::kOk) {
    add("images_per_second", run.rate);
    add("final_loss", run.final_loss);
  }
  if (!run.framework.empty()) facts["engine"] = "tf_cnn_benchmarks";
  // A log counts a whole CPU as one device, and says nothing of its cores.
  if (run.device == "cpu")
    facts["label"] = run.devices > 1 ? fmt::format("CPU ranks{}", *run.devices) : "CPU";
  return facts;
}

std::vector<Json> read_facts(const fs::path& file, const TableHints& hints,
                             std::vector<std::string>& left_out) {
  std::vector<Json> results;
  try {
    for (const LoggedRun& run : read_tf_log(file)) results.push_back(facts_of(run));
  } catch (const Error& error) {
    throw InputError("{}", error.what());
  }
  // The reasons in our own table may quote a log.
  const bool named_table = to_lower(file.extension().string()) == ".csv" ||
                           to_lower(file.extension().string()) == ".tsv";
  if (results.empty() || named_table) {
    if (std::vector<Json> rows = read_table(file, hints, left_out); !rows.empty()) return rows;
  }
  if (!results.empty()) return results;
  throw InputError(
      "{}:1: found neither a tf_cnn_benchmarks run nor a table. A table needs a `model` column and "
      "one such as "
      "`images_per_second`, or a column for each model",
      file.string());
}

void complete_device(Json& result) {
  if (result.contains("gpus")) {
    result.update({{"device", "gpu"}, {"device_count", result["gpus"]}});
    result.erase("gpus");
  }
  const std::string label = to_lower(field_text(result, "label"));
  if (label.starts_with("cpux") || label.starts_with("gpux")) {
    result.emplace("device", label.substr(0, 3));
    if (const auto count = parse_integer(split(label.substr(4), ' ')[0]))
      result.emplace("device_count", *count);
  }
  const std::string device = field_text(result, "device");
  const std::string count = field_text(result, "device_count");
  const std::string kind = device == "cpu"   ? "CPU"
                           : device == "gpu" ? "GPU"
                           : device.empty()  ? "unknown"
                                             : device;
  result.emplace("label", count.empty() ? kind : kind + "x" + count);
}

Json complete(const Json& facts, const fs::path& file, const ImportOptions& names) {
  Json result{{"format_version", kFormatVersion}, {"imported", true}};
  result.update(facts);
  result.emplace("source", fmt::format("{}:{}", file.filename().string(), facts["line"].dump()));
  result.erase("line");
  const std::string model = result.value("model", "unknown");
  result["model"] = known_model(model).value_or(model);
  if (names.system) result.emplace("system", *names.system);
  result.emplace("toolchain", names.toolchain.value_or(result.value("framework", "unknown")));
  complete_device(result);
  restore_position(result);
  const std::string name =
      fmt::format("{}-{}-{}", field_text(result, "model"), field_text(result, "label"),
                  field_text(result, "toolchain"));
  result["cell"] = "cell-" + file_name_part(result.value("cell", name)).substr(0, 150);
  result["warnings"] =
      result.contains("warnings") ? Json::array({result["warnings"]}) : Json::array();
  if (!is_ok(result)) {
    for (const char* key : {"ci_low", "ci_high"}) result.erase(key);
  }
  result["runs"] = Json::array();
  return result;
}

}  // namespace

Imported import_results(const std::vector<fs::path>& files, const ImportOptions& options) {
  Imported imported;
  for (const fs::path& file : files) {
    for (const Json& facts : read_facts(file, options.tables, imported.left_out))
      imported.results.push_back(complete(facts, file, options));
  }
  arrange(imported.results);
  return imported;
}

}  // namespace cnnbench
