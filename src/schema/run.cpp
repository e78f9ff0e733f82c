#include "schema/run.hpp"

#include "base/units.hpp"
#include "schema/events.hpp"

namespace cnnbench {

Json run_to_json(const Run& run) {
  Json json{{"status", name_of(run.status)},
            {"reason", run.reason},
            {"warnings", run.warnings},
            {"started", run.started},
            {"time_seconds", run.wall_seconds},
            {"peak_memory_mb", run.peak_memory_bytes / kMebibyte},
            {"cores_busy", run.cores_busy},
            {"step_seconds", run.step_seconds},
            {"losses", run.losses},
            {"seconds_by_kind", run.seconds_by_kind},
            {"provenance", {{"host", run.host}, {"engine", run.engine}}}};
  if (run.barrier_share) json["barrier_share"] = *run.barrier_share;
  if (run.reported_rate > 0) json["reported_images_per_second"] = run.reported_rate;
  if (run.status != Status::kOk) json["idle_seconds"] = run.idle_seconds;
  if (!run.communication.is_null()) json["communication"] = run.communication;
  if (!run.input.is_null()) json["input"] = run.input;
  if (!run.burn_in.is_null()) json["burn_in"] = run.burn_in;
  if (!run.gpus.empty()) json["gpus"] = run.gpus;
  if (!run.audit.is_null()) json["audit"] = run.audit;
  return json;
}

Run run_from_json(const Json& json) {
  Run run{parse_name<Status>(json.at("status").get<std::string>()), json.at("reason")};
  json.at("warnings").get_to(run.warnings);
  json.at("started").get_to(run.started);
  json.at("time_seconds").get_to(run.wall_seconds);
  run.peak_memory_bytes = json.at("peak_memory_mb").get<double>() * kMebibyte;
  json.at("cores_busy").get_to(run.cores_busy);
  json.at("step_seconds").get_to(run.step_seconds);
  for (const Json& loss : json.at("losses")) run.losses.push_back(number_or_nan(loss));
  run.seconds_by_kind = json.at("seconds_by_kind");
  run.host = json.at("provenance").at("host");
  run.engine = json.at("provenance").at("engine");
  run.reported_rate = json.value("reported_images_per_second", 0.0);
  if (json.contains("barrier_share")) run.barrier_share = json["barrier_share"];
  run.idle_seconds = json.value("idle_seconds", 0.0);
  run.communication = json.value("communication", Json());
  run.input = json.value("input", Json());
  run.burn_in = json.value("burn_in", Json());
  run.gpus = json.value("gpus", Json::array());
  run.audit = json.value("audit", Json());
  return run;
}

}  // namespace cnnbench
