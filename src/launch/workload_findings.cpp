#include "launch/workload_findings.hpp"

#include <cmath>

#include "base/units.hpp"
#include "measure/endurance.hpp"

namespace cnnbench {
namespace {

void add_input_bound(Run& run) {
  constexpr double kHeadroom = 1.1;
  const Json& input = run.input;
  const double storage = input.at("storage_images_per_second");
  const double decoding = input.at("decoding_images_per_second");
  const double training = input.at("trainer_images_per_second");
  const int readers = input.at("readers");
  const int cores = input.at("reader_cores");
  const double needed = std::max(
      cores + 1.0, std::ceil(kHeadroom * training * (readers / storage + cores / decoding)));
  run.input["reader_cores_needed"] = static_cast<int>(needed);
  const std::string evidence = fmt::format(
      "training waited for images {:.0f}% of the time: it could take {:.0f} a second, storage "
      "gives {:.0f} and decoding {:.0f}",
      100 * input.at("input_wait_share").get<double>(), training, storage, decoding);
  const std::string fix = fmt::format(
      "{:.0f} reader cores in place of {} would keep up{}", needed, cores,
      storage < decoding
          ? ", if storage serves them as fast as these; else copy the data to a local disk"
          : "");
  run.warnings.push_back(fmt::format("input_bound: {}; {}", evidence, fix));
  if (run.audit.is_null()) return;
  Json& findings = run.audit["findings"];
  findings.insert(
      findings.begin(),
      Json{{"code", "input_bound"}, {"evidence", evidence}, {"fix", fix}, {"cores_lost", 0}});
}

}  // namespace

void judge_input(Run& run) {
  constexpr double kMostWaiting = 0.05;
  if (run.input.value("input_wait_share", 0.0) > kMostWaiting) add_input_bound(run);
  if (const double cached = run.input.value("page_cache_share", 0.0); cached > 0.1)
    run.warnings.push_back(fmt::format(
        "{:.0f}% of the data came from the page cache, not from storage", 100 * cached));
  if (const Json& skipped = run.input.at("skipped"); !skipped.empty()) {
    run.warnings.push_back(fmt::format(
        "{} corrupt, and skipped; result.json names all: {}: {}",
        skipped.size() == 1 ? "1 image was" : fmt::format("{} images were", skipped.size()),
        skipped.begin().key(), skipped.begin()->get<std::string>()));
  }
}

std::string describe_input(const Json& input) {
  const auto figure = [&](const char* key) { return input.at(key).get<double>(); };
  std::string text =
      fmt::format("images/second: storage {:.0f} ({:.0f} MiB/s), decoding {:.0f}",
                  figure("storage_images_per_second"), figure("storage_mb_per_second"),
                  figure("decoding_images_per_second"));
  if (!input.contains("input_wait_share")) return text;
  return text + fmt::format(", training {:.1f}, which waited {:.0f}% of the time and got {} a step",
                            figure("trainer_images_per_second"), 100 * figure("input_wait_share"),
                            format_bytes(figure("input_bytes_per_step")));
}

void add_input(Json& total, const Json& other) {
  for (const auto& [key, value] : other.items()) {
    if (key == "skipped") {
      total[key].update(value);
    } else if (key.ends_with("_share") || key == "reader_cores_needed") {
      total[key] = std::max(total.value(key, value), value);
    } else if (key.ends_with("_per_second")) {
      total[key] = total.at(key).get<double>() + value.get<double>();
    } else if (key.starts_with("reader") || key == "input_bytes_per_step") {
      total[key] = total.at(key).get<std::int64_t>() + value.get<std::int64_t>();
    }
  }
}

void judge_burn_in(Run& run) {
  Json& result = run.burn_in;
  std::vector<Lap> laps;
  const Json timeline = result.at("timeline");  // a copy, since adding a key moves it
  for (const Json& entry : timeline) {
    laps.push_back({entry.at("seconds"), entry.at("images_per_second")});
    if (entry.contains("celsius"))
      result["highest_celsius"] =
          std::max(entry["celsius"].get<double>(), result.value("highest_celsius", 0.0));
    for (const std::string reason : entry.value("throttled", Json::array())) {
      if (reason == "power cap" || result.contains("throttled_at_seconds")) continue;
      result["throttled_at_seconds"] = laps.back().end_seconds;
      run.warnings.push_back(fmt::format("throttling began after {}: {}",
                                         format_duration(laps.back().end_seconds), reason));
    }
  }
  const Endurance endurance = measure_endurance(laps);
  result["initial_images_per_second"] = endurance.initial_rate;
  result["sustained_images_per_second"] = endurance.sustained_rate;
  if (!endurance.slowdown_seconds) return;
  result["slowdown_at_seconds"] = *endurance.slowdown_seconds;
  run.warnings.push_back(
      fmt::format("the rate fell after {}, and the sustained rate is {:.0f}% of the first",
                  format_duration(*endurance.slowdown_seconds),
                  100 * endurance.sustained_rate / endurance.initial_rate));
}

}  // namespace cnnbench
