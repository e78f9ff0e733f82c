#pragma once

#include "system/audit/node_report.hpp"
#include "system/sensors/gpu_sensors.hpp"

namespace cnnbench {

/// Watches the GPUs that Slurm gave to a job on this node, and none of its neighbours'.
class JobGpus {
 public:
  explicit JobGpus(const audit::Share& share);

  void sample();
  std::vector<audit::GpuReport> report() const;

 private:
  struct Watched {
    audit::GpuReport about;
    std::vector<double> utilisations{};
    std::optional<bool> held{};  ///< at any sample
  };

  std::optional<GpuSensors> sensors_;
  std::vector<Watched> gpus_;
};

}  // namespace cnnbench
