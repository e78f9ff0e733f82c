#include "system/sensors/node_meter.hpp"

#include <gmock/gmock.h>

#include "base/process.hpp"
#include "system/fake_root.hpp"
#include "system/sensors/gpu_monitor.hpp"

namespace cnnbench {
namespace {

/// Each wraps at 1,000 J.
void put_rapl(const FakeRoot& root, double seconds) {
  for (const auto& [zone, name, watts] : {std::tuple{"0", "package-0", 200},
                                          {"1", "package-1", 150},
                                          {"0:0", "dram", 30},
                                          {"0:1", "core", 120},
                                          {"2", "psys", 900}}) {
    const fs::path folder = fmt::format("sys/class/powercap/intel-rapl:{}", zone);
    root.put(folder / "name", name);
    root.put(folder / "max_energy_range_uj", "1000000000");
    root.put(folder / "energy_uj",
             fmt::format("{:.0f}", 1e6 * std::fmod(700 + watts * seconds, 1000)));
  }
}

TEST(NodeMeter, AddsPackagesAndMemoryOverManyWraps) {
  const FakeRoot root;
  put_rapl(root, 0);
  NodeMeter meter(root.path());
  meter.sample(0);
  meter.sample(0.5);
  EXPECT_FALSE(meter.power());
  for (int second = 3; second <= 21; second += 3) {
    put_rapl(root, second);
    meter.sample(second);
  }
  EXPECT_EQ(encode(meter.power()), encode(NodePower{380, "RAPL", false, true}));
}

TEST(NodeMeter, GivesNothingIfOnePackageCannotBeRead) {
  const FakeRoot root;
  put_rapl(root, 0);
  NodeMeter meter(root.path());
  for (const int second : {0, 3}) {
    put_rapl(root, second);
    fs::remove(root.path() / "sys/class/powercap/intel-rapl:1/energy_uj");
    meter.sample(second);
  }
  EXPECT_FALSE(meter.power());
}

TEST(NodeMeter, PrefersAMeterOfTheWholeNode) {
  const FakeRoot root;
  put_rapl(root, 0);
  root.put("sys/class/hwmon/hwmon1/device/name", "power_meter");
  root.put("sys/class/hwmon/hwmon1/device/power1_average", "100000000");
  NodeMeter meter(root.path());
  meter.sample(0);
  for (const auto& [second, microwatts] :
       {std::pair{2, "600000000"}, {3, "4294967295000"}, {4, "700000000"}}) {
    put_rapl(root, second);
    root.put("sys/class/hwmon/hwmon1/device/power1_average", microwatts);
    meter.sample(second);
  }
  EXPECT_EQ(encode(meter.power()), encode(NodePower{650, "hwmon's power_meter", true, true}));
  for (const int second : {5, 8}) {
    root.put("sys/cray/pm_counters/energy", fmt::format("{} J 1699000000 us", 800 * second));
    meter.sample(second);
  }
  EXPECT_EQ(meter.power().value().watts, 800);
}

TEST(NodeMeter, AsksSlurmOnceAMinute) {
  const FakeRoot root;
  root.put("bin/scontrol", R"(#!/bin/sh
echo "$2" >> "${0%/*}/calls"
[ "$2" = config ] && printf 'AcctGatherEnergyType    = acct_gather_energy/ipmi\nAcctGatherNodeFreq      = 30 sec\n' && exit
echo "NodeName=$4 State=ALLOCATED CapWatts=n/a CurrentWatts=512 AveWatts=300")");
  fs::permissions(root.path() / "bin/scontrol", fs::perms::owner_all);
  const std::string path = environment_variable("PATH").value_or("");
  ::setenv("PATH", ((root.path() / "bin:").string() + path).c_str(), 1);
  ::setenv("SLURMD_NODENAME", "n1", 1);
  NodeMeter meter(root.path());
  for (int second = 0; second < 200; ++second) meter.sample(second);
  ::setenv("PATH", path.c_str(), 1);
  ::unsetenv("SLURMD_NODENAME");
  EXPECT_EQ(encode(meter.power()),
            encode(NodePower{512, "Slurm's acct_gather_energy/ipmi", true, true}));
  EXPECT_EQ(split(system_text(root.path() / "bin/calls"), '\n').size(), 4U);
}

TEST(GpuMonitor, ReadsATilesOwnCounterAndOutlastsItsReset) {
  const FakeRoot root;
  const fs::path card = "sys/bus/pci/devices/0000:18:00.0";
  for (const auto& [file, text] : {std::pair{"class", "0x038000"},
                                   {"vendor", "0x8086"},
                                   {"drm/card0/gt/gt0/id", "0"},
                                   {"drm/card0/gt/gt1/id", "1"},
                                   {"hwmon/hwmon1/name", "i915"},
                                   {"hwmon/hwmon2/name", "i915_gt0"},
                                   {"hwmon/hwmon3/name", "i915_gt1"}})
    root.put(card / file, text);
  GpuMonitor monitor(Vendor::kIntel, root.path());
  monitor.watch_visible("1");
  for (int second = 0; const int joules : {5000, 5200, 5400, 10, 210}) {
    root.put(card / "hwmon/hwmon3/energy1_input", fmt::format("{}000000", joules));
    monitor.sample(second++);
  }
  EXPECT_NEAR(monitor.summary().at(0).watts.value(), 200, 1e-6);
}

}  // namespace
}  // namespace cnnbench
