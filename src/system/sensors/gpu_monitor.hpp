#pragma once

#include <map>

#include "system/sensors/energy_counter.hpp"
#include "system/sensors/gpu_sensors.hpp"

namespace cnnbench {

/// Reads a worker's GPUs from outside while it is timed, so that every engine is measured alike.
class GpuMonitor {
 public:
  explicit GpuMonitor(Vendor vendor, const fs::path& root = system_root())
      : sensors_(vendor, root) {}

  /// These replace the GPUs that it watches, unless they name none that is known.
  void watch(const std::vector<GpuCard>& gpus);
  void watch_visible(const std::string& names);  ///< as in the vendor's variable

  void sample(double now);

  /// Of the last sample: the highest `celsius`, the lowest `mhz`, all `watts` and any `throttled`.
  Sensors latest() const;

  /// For each GPU: its links, its sensors' means, and the share of samples under each throttle.
  std::vector<GpuUse> summary() const;

 private:
  struct Mean {
    double total = 0;
    int count = 0;

    /// Returns the mean so far.
    std::optional<double> add(std::optional<double> value);
  };

  struct Card {
    GpuUse use;
    Mean watts{}, utilisation{}, core_mhz{}, memory_mhz{};
    std::map<std::string, int> throttled{};
    double first_time = 0;
    EnergyCounter energy{};
    GpuReading last{};
  };

  GpuSensors sensors_;
  std::vector<Card> cards_;
};

/// For throttles other than the power cap, at which a busy GPU is meant to run.
std::vector<std::string> throttle_warnings(const std::vector<GpuUse>& gpus,
                                           const std::vector<int>& ids);

}  // namespace cnnbench
