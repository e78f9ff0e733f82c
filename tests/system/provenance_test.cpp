#include "system/provenance.hpp"

#include <gtest/gtest.h>

#include "system/fake_root.hpp"

namespace cnnbench {
namespace {

TEST(Provenance, NamesTheFirmwareTheDriverAndTheSizeOfTheNode) {
  const FakeRoot root;
  for (int cpu = 0; cpu < 8; ++cpu) {
    const fs::path folder = fmt::format("sys/devices/system/cpu/cpu{}/topology", cpu);
    root.put(folder / "thread_siblings_list", fmt::format("{},{}\n", cpu % 4, cpu % 4 + 4));
    root.put(folder / "physical_package_id", std::to_string(cpu % 4 / 2));
  }
  root.put("sys/devices/system/cpu/cpufreq/boost", "0\n");
  root.put("proc/meminfo", "MemTotal:       527945728 kB\nMemFree: 5 kB\n");
  root.put("etc/os-release", "NAME=\"Rocky Linux\"\nPRETTY_NAME=\"Rocky Linux 9.4\"\n");
  root.put("sys/class/dmi/id/bios_version", "2.14.1\n");
  root.put("sys/module/nvidia/version", "550.54.15\n");
  const Facts host = describe_host(root.path());
  for (const auto& [key, value] : ByName<std::string>{{"sockets", "2"},
                                                      {"cores", "4"},
                                                      {"hardware_threads", "8"},
                                                      {"memory_gib", "503"},
                                                      {"os", "Rocky Linux 9.4"},
                                                      {"bios", "2.14.1"},
                                                      {"nvidia_driver", "550.54.15"},
                                                      {"boost", "0"}})
    EXPECT_EQ(host.text(key), value) << key;
}

}  // namespace
}  // namespace cnnbench
