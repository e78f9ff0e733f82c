#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "machine/nvml.hpp"

namespace cnnbench {

/// Reads a worker's GPUs from outside while it is timed, so that every engine is measured alike.
class GpuMonitor {
 public:
  /// `gpus` is the list in the worker's account of itself.
  void watch(const Json& gpus);
  void sample(double now);

  /// Of the last sample: the highest `celsius`, the lowest `mhz`, all `watts` and any `throttled`.
  Json latest() const;

  /// For each GPU: its links, its sensors' means, and the share of samples under each throttle.
  Json summary() const;

 private:
  struct Mean {
    double total = 0;
    int count = 0;
  };
  struct Card {
    std::string uuid;
    Json about{};
    std::map<std::string, Mean> means{};
    std::map<std::string, int> throttled{};
    int samples = 0;
    double first_time = 0;
    std::optional<double> first_joules{};
    GpuReading last{};
  };

  Nvml nvml_;
  std::vector<Card> cards_;
};

/// For throttles other than the power cap, at which a busy GPU is meant to run.
std::vector<std::string> throttle_warnings(const Json& summary);

}  // namespace cnnbench
