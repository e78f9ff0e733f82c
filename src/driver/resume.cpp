#include "driver/resume.hpp"

#include "config/keys.hpp"

namespace cnnbench {
namespace {

void require_same(const Json& then, const Json& now, const std::string& key, const Cell& cell,
                  const fs::path& folder) {
  const Json old_value = then.value(key, Json());
  const Json new_value = now.value(key, Json());
  if (old_value == new_value) return;
  throw InputError(
      "cannot resume {}: {} ran with {} {}, and would now have {}; choose another --out",
      folder.string(), cell.name, key, old_value.dump().substr(0, 200),
      new_value.dump().substr(0, 200));
}

}  // namespace

Record resume_record(const Json& stored, const Cell& cell, const Machine& machine,
                     const fs::path& folder) {
  Record record;
  for (const Json& json : stored.at("runs")) {
    Run run = decoded<Run>(json);
    if (run.status == Status::kOk || run.status == Status::kDiverged ||
        run.status == Status::kOutOfMemory)
      record.runs.push_back(std::move(run));
  }
  if (record.runs.empty()) return {};
  const Json now = make_result(cell, machine, {});
  Json settings = stored.at("settings");
  for (const Setting& setting : swept_keys()) {
    // A key that an earlier release lacked had its default.
    if (!settings.contains(setting.key)) settings[setting.key] = setting.show({});
    require_same(settings, now.at("settings"), setting.key, cell, folder);
  }
  if (stored.contains("graph_hash")) require_same(stored, now, "graph_hash", cell, folder);
  for (const char* key : {"system", "cpu", "device_count", "nodes", "ranks", "intra_threads",
                          "inter_threads", "toolchain_settings"}) {
    require_same(stored, now, key, cell, folder);
  }
  record.batch_size = stored.at("batch_size").is_number() ? stored.at("batch_size").get<int>() : 0;
  record.preflight = decoded<Facts>(stored.at("preflight"));
  record.rounds = stored.at("rounds").get<std::vector<std::string>>();
  record.rounds.resize(record.runs.size());
  if (stored.contains("peak_gflops")) record.peak_flops = 1e9 * stored["peak_gflops"].get<double>();
  if (stored.contains("single_rank_images_per_second"))
    record.single_rank_rate = stored["single_rank_images_per_second"];
  return record;
}

void require_same_toolchain(const Record& record, const Facts& preflight, const Cell& cell,
                            const fs::path& folder) {
  if (record.runs.empty()) return;
  for (const char* key : {"name", "version", "onednn", "build", "device_name", "instruction_set",
                          "libraries", "conda_packages"}) {
    require_same(encode(record.preflight), encode(preflight), key, cell, folder);
  }
}

}  // namespace cnnbench
