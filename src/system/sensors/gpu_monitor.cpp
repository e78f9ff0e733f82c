#include "system/sensors/gpu_monitor.hpp"

#include <fmt/format.h>

#include "base/fold.hpp"
#include "base/units.hpp"

namespace cnnbench {

std::optional<double> GpuMonitor::Mean::add(std::optional<double> value) {
  total += value.value_or(0);
  count += value ? 1 : 0;
  return count > 0 ? std::optional(total / count) : std::nullopt;
}

void GpuMonitor::watch(const std::vector<GpuCard>& gpus) {
  if (std::ranges::all_of(gpus, [](const GpuCard& gpu) { return gpu.uuid.value_or("").empty(); }))
    return;
  cards_ = each(gpus, [](const GpuCard& gpu) { return Card{{gpu.uuid.value_or("")}}; });
}

void GpuMonitor::watch_visible(const std::string& names) {
  watch(each(split(names, ','),
             [&](const std::string& name) { return GpuCard{sensors_.identify(name)}; }));
}

void GpuMonitor::sample(double now) {
  for (Card& card : cards_) {
    GpuUse& use = card.use;
    const GpuReading& reading = card.last = sensors_.read(use.uuid);
    if (use.samples == 0) {
      use = sensors_.describe(use.uuid);
      card.first_time = now;
    }
    ++use.samples;
    use.utilisation = card.utilisation.add(reading.utilisation);
    use.core_mhz = card.core_mhz.add(reading.core_mhz);
    use.memory_mhz = card.memory_mhz.add(reading.memory_mhz);
    raise_to(use.highest_celsius, reading.celsius);
    if (reading.used_bytes) raise_to(use.used_memory_mb, *reading.used_bytes / kMebibyte);
    for (const std::string& reason : reading.throttled_by) ++card.throttled[reason];
    for (const auto& [reason, count] : card.throttled)
      use.throttled[reason] = 1.0 * count / use.samples;
    card.energy.note(now, reading.joules);
    if (now - card.first_time < kLeastSecondsOfPower) continue;
    const auto sensed = card.watts.add(reading.watts);
    const auto counted = card.energy.watts(kLeastSecondsOfPower);
    use.watts = counted ? counted : sensed;
  }
}

Sensors GpuMonitor::latest() const {
  Sensors all;
  for (const Card& card : cards_) {
    raise_to(all.celsius, card.last.celsius);
    lower_to(all.mhz, card.last.core_mhz);
    add_to(all.watts, card.last.watts);
    all.throttled.insert(card.last.throttled_by.begin(), card.last.throttled_by.end());
  }
  return all;
}

std::vector<GpuUse> GpuMonitor::summary() const {
  return each(cards_, [&](const Card& card) {
    return card.use.samples > 0 ? card.use : sensors_.describe(card.use.uuid);
  });
}

std::vector<std::string> throttle_warnings(const std::vector<GpuUse>& gpus,
                                           const std::vector<int>& ids) {
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < std::min(gpus.size(), ids.size()); ++i) {
    for (const auto& [reason, share] : gpus[i].throttled) {
      if (reason == "power cap") continue;
      warnings.push_back(fmt::format("GPU {} was throttled for {:.0f}% of the time: {}", ids[i],
                                     100 * share, reason));
    }
  }
  return warnings;
}

}  // namespace cnnbench
