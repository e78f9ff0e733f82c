#pragma once

#include <optional>
#include <vector>

#include "base/files.hpp"
#include "schema/accounts.hpp"

namespace cnnbench {

/// Clocks, temperature and power, as far as /sys shows them. `root` stands for `/`.
class CpuSensors {
 public:
  explicit CpuSensors(std::vector<int> cpus, fs::path root = "/");

  /// `mhz` is the mean of these CPUs and `celsius` the hottest sensor of any. `watts` and
  /// `throttled` cover the time since the last call.
  Sensors read(double now);

 private:
  struct Package {
    fs::path folder;
    std::optional<double> microjoules{};
  };

  std::optional<double> watts(double seconds);

  std::vector<int> cpus_;
  fs::path root_;
  std::vector<fs::path> thermometers_;
  std::vector<Package> packages_;
  double thermal_events_;
  double last_time_ = 0;
};

}  // namespace cnnbench
