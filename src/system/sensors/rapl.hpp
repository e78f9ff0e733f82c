#pragma once

#include "base/files.hpp"
#include "system/sensors/energy_counter.hpp"

namespace cnnbench {

/// The processors' energy counters of one kind, which since Linux 5.10 only root may read by
/// default.
class Rapl {
 public:
  /// `kind` is `package` or `dram`.
  Rapl(const fs::path& root, std::string_view kind) {
    for (const fs::path& zone : system_entries(root / "sys/class/powercap", "intel-rapl:")) {
      if (system_text(zone / "name").starts_with(kind))
        zones_.emplace_back(zone / "energy_uj",
                            EnergyCounter(joules_in(zone / "max_energy_range_uj")));
    }
  }

  void sample(double now) {
    for (auto& [file, counter] : zones_) counter.note(now, joules_in(file));
  }

  /// Of all its zones, or nothing.
  std::optional<double> watts(double least_seconds) const {
    std::optional<double> total;
    for (const auto& zone : zones_) {
      const auto own = zone.second.watts(least_seconds);
      if (!own) return {};
      total = total.value_or(0) + *own;
    }
    return total;
  }

  void restart() {
    for (auto& zone : zones_) zone.second.restart();
  }

 private:
  static std::optional<double> joules_in(const fs::path& file) {
    const auto microjoules = system_number(file);
    return microjoules ? std::optional(*microjoules / 1e6) : std::nullopt;
  }

  std::vector<std::pair<fs::path, EnergyCounter>> zones_;
};

}  // namespace cnnbench
