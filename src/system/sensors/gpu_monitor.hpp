#pragma once

#include <map>

#include "system/nvml.hpp"

namespace cnnbench {

/// Reads a worker's GPUs from outside while it is timed, so that every engine is measured alike.
class GpuMonitor {
 public:
  /// These replace the GPUs that it watches, unless they name none that is known.
  void watch(const std::vector<GpuCard>& gpus);
  void watch_visible(const std::string& names);  ///< as in `CUDA_VISIBLE_DEVICES`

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
    std::optional<double> first_joules{};
    GpuReading last{};
  };

  Nvml nvml_;
  std::vector<Card> cards_;
};

/// For throttles other than the power cap, at which a busy GPU is meant to run.
std::vector<std::string> throttle_warnings(const std::vector<GpuUse>& gpus,
                                           const std::vector<int>& ids);

}  // namespace cnnbench
