#pragma once

#include "schema/accounts.hpp"
#include "system/sensors/rapl.hpp"

namespace cnnbench {

/// A node's power, from the meter that covers the most of it. `root` stands for `/`.
class NodeMeter {
 public:
  explicit NodeMeter(const fs::path& root = system_root());

  /// Call it several times a second.
  void sample(double now);

  /// Nothing if no meter could be read for long enough.
  std::optional<NodePower> power() const;

 private:
  void ask_slurm(double now);

  std::optional<double> start_;
  fs::path cray_file_;
  EnergyCounter cray_;
  fs::path acpi_file_;
  double next_acpi_ = 0;
  std::vector<double> acpi_watts_;
  double next_slurm_ = 0;
  std::map<std::string, std::string> slurm_config_;
  std::vector<double> slurm_watts_;
  Rapl packages_;
  Rapl memory_;
};

}  // namespace cnnbench
