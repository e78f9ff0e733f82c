#pragma once

#include "system/gpus.hpp"
#include "system/nvml.hpp"

namespace cnnbench {

/// One vendor's sensors: NVML for NVIDIA, and the driver's files in /sys for the others.
class GpuSensors {
 public:
  explicit GpuSensors(Vendor vendor, fs::path root = system_root());

  /// What the other calls take for the GPU of this name in the vendor's variable; empty if unknown.
  std::string identify(const std::string& name);

  GpuReading read(const std::string& id) const;
  /// Whether a program has opened it, whatever that program does there.
  std::optional<bool> is_held(const std::string& id) const;
  GpuUse describe(const std::string& id) const;

 private:
  Vendor vendor_;
  fs::path root_;
  std::optional<Nvml> nvml_;
  std::map<std::string, DriverGpu> known_;
};

}  // namespace cnnbench
