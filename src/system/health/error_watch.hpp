#pragma once

#include "system/health/counters.hpp"
#include "system/health/kernel_log.hpp"

namespace cnnbench {

/// Each in a sentence.
struct NewErrors {
  std::vector<std::string> uncorrected{};
  std::vector<std::string> corrected{};
};

/// Reads the hardware's error counters when it is made, and again later.
class ErrorWatch {
 public:
  explicit ErrorWatch(bool uses_gpus, fs::path root = system_root());

  /// Errors of other people's GPUs do not count, if it is known where all of `gpus` are.
  NewErrors since_start(const std::vector<GpuUse>& gpus);

 private:
  std::vector<health::ComponentErrors> read() const;

  fs::path root_;
  std::optional<Nvml> nvml_;  ///< if the cell uses GPUs, of any vendor
  health::KernelLog log_;
  std::map<std::pair<std::string, std::string>, std::optional<double>> before_;
};

}  // namespace cnnbench
