#include "system/sensors/cpu_sensors.hpp"

#include <fmt/format.h>

#include "base/fold.hpp"
#include "system/audit/cpu_state.hpp"

namespace cnnbench {

CpuSensors::CpuSensors(std::vector<int> cpus, fs::path root)
    : cpus_(std::move(cpus)),
      root_(std::move(root)),
      thermal_events_(audit::count_thermal_events(root_, cpus_)) {
  for (const fs::path& chip : system_entries(root_ / "sys/class/hwmon")) {
    const auto name = read_system_file(chip / "name");
    if (name == "coretemp" || name == "k10temp" || name == "zenpower" || name == "cpu_thermal")
      thermometers_.push_back(chip / "temp1_input");  // the package's
  }
}

Sensors CpuSensors::read(double now) {
  Sensors reading;
  std::vector<double> clocks;
  for (const int cpu : cpus_) {
    if (const auto khz = system_number(
            root_ / fmt::format("sys/devices/system/cpu/cpu{}/cpufreq/scaling_cur_freq", cpu)))
      clocks.push_back(*khz / 1e3);
  }
  if (!clocks.empty()) reading.mhz = mean(clocks);
  for (const fs::path& file : thermometers_) {
    if (const auto value = system_number(file)) raise_to(reading.celsius, *value / 1e3);
  }
  packages_.sample(now);
  reading.watts = packages_.watts(0);
  packages_.restart();
  const double events = audit::count_thermal_events(root_, cpus_);
  if (events > std::exchange(thermal_events_, events)) reading.throttled.insert("temperature");
  return reading;
}

}  // namespace cnnbench
