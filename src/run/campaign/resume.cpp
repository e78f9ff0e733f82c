#include "run/campaign/resume.hpp"

#include "run/matrix/keys.hpp"
#include "schema/fields.hpp"
#include "schema/identity.hpp"

namespace cnnbench {
namespace {

void require_same(const std::string& key, const Json& then, const Json& now, const Cell& cell,
                  const fs::path& folder) {
  if (then == now) return;
  throw InputError(
      "cannot resume {}: {} ran with {} {}, and would now have {}; choose another --out",
      folder.string(), cell.name, key, then.dump().substr(0, 200), now.dump().substr(0, 200));
}

}  // namespace

Record resume_record(const Result& stored, const Cell& cell, const Machine& machine,
                     const fs::path& folder) {
  Record record{stored.runs, stored.rounds, static_cast<int>(stored.batch_size.value_or(0)),
                stored.preflight};
  std::erase_if(record.runs, [](const Run& run) {
    return run.status != Status::kOk && run.status != Status::kDiverged &&
           run.status != Status::kOutOfMemory;
  });
  if (record.runs.empty()) return {};

  const Result now = make_result(cell, machine, {});
  for (const Setting& setting : swept_keys())
    require_same(setting.key, setting_in(stored, setting), setting.show(cell), cell, folder);
  for (const Field& field : all_fields()) {
    // A command has no graph, and a toolchain that is no longer one is named as the change.
    if (field.has(kHeldOnResume) && (field.name != "graph_hash" || !stored.graph_hash.empty()))
      require_same(field.name, field.get(stored), field.get(now), cell, folder);
  }
  record.rounds.resize(record.runs.size());
  if (stored.peak_gflops) record.peak_flops = 1e9 * *stored.peak_gflops;
  record.single_rank_rate = stored.single_rank_rate;
  record.predicted_communication_seconds = stored.predicted_communication_seconds;
  return record;
}

void require_same_toolchain(const Record& record, const Facts& preflight, const Cell& cell,
                            const fs::path& folder) {
  if (record.runs.empty()) return;
  for (const char* key : {"name", "version", "onednn", "build", "device_name", "instruction_set",
                          "libraries", "conda_packages"}) {
    require_same(key, encode(record.preflight.get<Json>(key)), encode(preflight.get<Json>(key)),
                 cell, folder);
  }
}

}  // namespace cnnbench
