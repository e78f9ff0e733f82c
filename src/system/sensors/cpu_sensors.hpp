#pragma once

#include <optional>
#include <vector>

#include "base/files.hpp"
#include "schema/accounts.hpp"
#include "system/sensors/rapl.hpp"

namespace cnnbench {

/// Clocks, temperature and power, as far as /sys shows them. `root` stands for `/`.
class CpuSensors {
 public:
  explicit CpuSensors(std::vector<int> cpus, fs::path root = "/");

  /// `mhz` is the mean of these CPUs and `celsius` the hottest sensor of any. `watts` and
  /// `throttled` cover the time since the last call.
  Sensors read(double now);

 private:
  std::vector<int> cpus_;
  fs::path root_;
  std::vector<fs::path> thermometers_;
  Rapl packages_{root_, "package"};
  double thermal_events_;
};

}  // namespace cnnbench
