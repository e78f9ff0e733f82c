#include "launch/gpu_monitor.hpp"

#include <fmt/core.h>

#include "base/units.hpp"

namespace cnnbench {

void GpuMonitor::watch(const Json& gpus) {
  for (const Json& gpu : gpus) {
    const std::string uuid = gpu.value("uuid", "");
    cards_.push_back({uuid, {{"uuid", uuid}}});
  }
}

void GpuMonitor::sample(double now) {
  // The energy counter moves in steps of up to a tenth of a second, and the power sensor lags by
  // one.
  constexpr double kLeastSeconds = 2;
  for (Card& card : cards_) {
    const GpuReading& reading = card.last = nvml_.read(card.uuid);
    if (card.samples++ == 0) {
      card.about.update(nvml_.describe(card.uuid));
      std::tie(card.first_time, card.first_joules) = std::pair(now, reading.joules);
    }
    const auto add = [&](const char* key, std::optional<double> value) {
      if (value) card.means[key] = {card.means[key].total + *value, card.means[key].count + 1};
    };
    const auto raise = [&](const char* key, std::optional<double> value, double unit) {
      if (value) card.about[key] = std::max(card.about.value(key, 0.0), *value / unit);
    };
    add("utilisation", reading.utilisation);
    add("core_mhz", reading.core_mhz);
    add("memory_mhz", reading.memory_mhz);
    raise("highest_celsius", reading.celsius, 1);
    raise("used_memory_mb", reading.used_bytes, kMebibyte);
    for (const std::string& reason : reading.throttled_by) ++card.throttled[reason];
    const double seconds = now - card.first_time;
    if (seconds < kLeastSeconds) continue;
    if (reading.joules && card.first_joules) {
      card.about["watts"] = (*reading.joules - *card.first_joules) / seconds;
    } else {
      add("watts", reading.watts);
    }
  }
}

Json GpuMonitor::latest() const {
  Json all = Json::object();
  std::set<std::string> throttled;
  for (const Card& card : cards_) {
    const GpuReading& last = card.last;
    if (last.celsius) all["celsius"] = std::max(*last.celsius, all.value("celsius", 0.0));
    if (last.core_mhz) all["mhz"] = std::min(*last.core_mhz, all.value("mhz", *last.core_mhz));
    if (last.watts) all["watts"] = *last.watts + all.value("watts", 0.0);
    throttled.insert(last.throttled_by.begin(), last.throttled_by.end());
  }
  if (!throttled.empty()) all["throttled"] = throttled;
  return all;
}

Json GpuMonitor::summary() const {
  Json list = Json::array();
  for (const Card& card : cards_) {
    Json about = card.about;
    about["samples"] = card.samples;
    for (const auto& [key, mean] : card.means) about[key] = mean.total / mean.count;
    about["throttled"] = Json::object();
    for (const auto& [reason, count] : card.throttled)
      about["throttled"][reason] = 1.0 * count / card.samples;
    list.push_back(about);
  }
  return list;
}

std::vector<std::string> throttle_warnings(const Json& summary) {
  std::vector<std::string> warnings;
  for (int id = 0; const Json& gpu : summary) {
    for (const auto& [reason, share] : gpu.at("throttled").items()) {
      if (reason == "power cap") continue;
      warnings.push_back(fmt::format("GPU {} was throttled for {:.0f}% of the time: {}", id,
                                     100 * share.get<double>(), reason));
    }
    ++id;
  }
  return warnings;
}

}  // namespace cnnbench
