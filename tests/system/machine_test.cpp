#include <gmock/gmock.h>

#include "base/error.hpp"
#include "system/fake_root.hpp"
#include "system/limits.hpp"
#include "system/placement.hpp"

namespace cnnbench {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Limits, TheTightestCgroupV2AncestorBinds) {
  const FakeRoot root;
  root.put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  root.put("proc/self/cgroup", "0::/slurm/job_7/step_0\n");
  root.put("proc/self/mountinfo", "35 24 0:30 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw\n");
  EXPECT_EQ(cpu_quota(root.path()), std::nullopt);
  EXPECT_EQ(available_memory(root.path()), 8000 * 1024);
  root.put("sys/fs/cgroup/slurm/job_7/cpu.max", "250000 100000\n");
  root.put("sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000\n");
  root.put("sys/fs/cgroup/slurm/job_7/memory.max", "5000\n");
  root.put("sys/fs/cgroup/slurm/job_7/memory.stat", "anon 1000\nfile 3000\n");
  EXPECT_EQ(cpu_quota(root.path()), 2.5);
  EXPECT_EQ(available_memory(root.path()), 4000);
}

TEST(Limits, ACgroupV1MountedFromWithinAContainerIsFound) {
  const FakeRoot root;
  root.put("proc/self/cgroup", "4:cpu,cpuacct:/docker/abc\n3:cpuset:/other\n");
  root.put("proc/self/mountinfo",
           "35 24 0:30 /docker/abc /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n");
  root.put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu_quota(root.path()), std::nullopt);
  root.put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cpu_quota(root.path()), 0.5);
}

/// Two sockets of 64 cores with SMT, whose CPU numbers alternate between the sockets.
Machine two_sockets() {
  Machine machine;
  for (int core = 0; core < 128; ++core) {
    const int socket = core / 64;
    const int cpu = 2 * (core % 64) + socket;
    machine.topology.cores.push_back({{cpu, cpu + 128}, socket, socket});
  }
  return machine;
}

TEST(Placement, GivesEachPoolASocketAndEachThreadACore) {
  const Placement placement = place({.inter_threads = 2}, two_sockets());
  ASSERT_EQ(placement.pools.size(), 2U);
  for (int pool = 0; pool < 2; ++pool) {
    ASSERT_EQ(placement.pools[pool].size(), 64U);
    for (int thread = 0; thread < 64; ++thread)
      EXPECT_EQ(placement.pools[pool][thread], 2 * thread + pool);
  }
}

TEST(Placement, KeepsWithinAQuotaAndSaysSo) {
  Machine machine = two_sockets();
  machine.quota = 2.5;
  EXPECT_THAT(place({}, machine).pools, ElementsAre(ElementsAre(0, 2)));
  EXPECT_THAT(place({}, machine).warnings, ElementsAre(HasSubstr("quota")));
  EXPECT_THROW(place({.cores = 3}, machine), UnavailableError);
}

TEST(Placement, RefusesMoreThreadsThanCores) {
  EXPECT_THROW(place({.cores = 129}, two_sockets()), UnavailableError);
  EXPECT_THROW(place({14, 8, 2}, two_sockets()), UnavailableError);
}

TEST(Placement, TakesPowerfulCoresFirst) {
  Machine machine;
  machine.topology.cores = {{{0}, 0, 0, 0}, {{1, 2}, 0, 0, 1}, {{3, 4}, 0, 0, 1}};
  EXPECT_THAT(place({.cores = 2}, machine).pools, ElementsAre(ElementsAre(1, 3)));
  EXPECT_THAT(place({}, machine).warnings, ElementsAre(HasSubstr("different kinds")));
}

TEST(Readers, GetCoresNearTheirGpuAndLeaveItOne) {
  const std::vector cores{0, 1, 2, 3, 4, 5};
  EXPECT_EQ(place_readers(cores, 2, 1, 0), (std::vector{0, 1, 3, 4}));
  EXPECT_EQ(place_readers(cores, 2, 1, 3), (std::vector{0, 1, 0, 3, 4, 3}));
  EXPECT_EQ(place_readers({7}, 2, 1, 0), (std::vector{7, 7}));
}

TEST(Placement, GivesEachPartItsOwnCores) {
  std::vector<int> cpus;
  for (int part = 0; part < 3; ++part) {
    const Placement own = place({}, part_of(two_sockets(), part, 3));
    EXPECT_NEAR(own.pools[0].size(), 128.0 / 3, 1);
    cpus.insert(cpus.end(), own.pools[0].begin(), own.pools[0].end());
  }
  EXPECT_EQ(cpus, place({}, two_sockets()).pools[0]);
}

TEST(Placement, SharesEachSocketAmongTheGpusOnIt) {
  const Machine machine = two_sockets();
  const std::vector<int> all = place({}, machine).pools[0];
  const auto run_of = [&](int first, int end) {
    return std::vector(all.begin() + first, all.begin() + end);
  };
  const FakeRoot root;
  root.put("sys/bus/pci/devices/a/local_cpulist", format_cpus(run_of(64, 128)));
  root.put("sys/bus/pci/devices/b/local_cpulist", format_cpus(run_of(0, 64)));
  root.put("sys/bus/pci/devices/c/local_cpulist", format_cpus(run_of(64, 128)));
  const auto cores_of = [&](const std::vector<std::string>& bus_ids, int gpu) {
    return place({}, part_near(machine, bus_ids, gpu, root.path())).pools[0];
  };
  EXPECT_EQ(cores_of({"a", "b", "c"}, 0), run_of(64, 96));
  EXPECT_EQ(cores_of({"a", "b", "c"}, 1), run_of(0, 64));
  EXPECT_EQ(cores_of({"a", "b", "c"}, 2), run_of(96, 128));
  EXPECT_EQ(cores_of({"a", ""}, 0), run_of(0, 64));
  EXPECT_EQ(cores_of({"a", ""}, 1), run_of(64, 128));
}

}  // namespace
}  // namespace cnnbench
