#include "report/identity.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "report/results.hpp"

namespace cnnbench {

const std::vector<std::string>& work_keys() {
  static const std::vector<std::string> kKeys = split(
      "batch_size precision mode image_size num_classes data optimizer kernels deterministic "
      "variable_update readers duration learning_rate weight_decay momentum seed graph_hash",
      ' ');
  return kKeys;
}

const std::vector<std::string>& distinguishing_keys() {
  static const std::vector<std::string> kKeys =
      split(join(work_keys(), " ") +
                " engine nodes ranks intra_threads inter_threads device_name host num_batches "
                "num_warmup_batches repeats",
            ' ');
  return kKeys;
}

std::string value_of(const Json& result, const std::string& key) {
  // For these a result's own field is what came of the setting, and differs from run to run.
  const bool as_asked = key == "readers" || key == "duration" || key == "num_batches";
  return field_text(as_asked && result.contains("settings") ? result["settings"] : result, key);
}

std::string work_of(const Json& result) {
  std::string work = result.at("model");
  for (const std::string& key : work_keys()) work += "\n" + value_of(result, key);
  return work;
}

std::string cell_of(const Json& result) {
  std::string cell = work_of(result);
  for (const char* key : {"system", "label", "toolchain", "engine", "nodes", "ranks",
                          "intra_threads", "inter_threads"})
    cell += "\n" + field_text(result, key);
  return cell;
}

bool is_same_run(const Json& a, const Json& b) {
  return cell_of(a) == cell_of(b) &&
         std::ranges::all_of(
             std::array{"status", "images_per_second", "host", "device_name", "date", "source",
                        "runs"},
             [&](const char* key) { return a.value(key, Json()) == b.value(key, Json()); });
}

}  // namespace cnnbench
