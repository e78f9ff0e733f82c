// The findings that need hardware, on /proc and /sys trees of our own.
#include "system/audit/findings.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "system/audit/auditor.hpp"
#include "system/fake_root.hpp"
#include "system/placement.hpp"

namespace cnnbench::audit {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class Node : public FakeRoot {
 public:
  /// Each core and each NUMA node is a list of CPUs.
  Node(const std::vector<std::string>& cores, const std::vector<std::string>& numa) : all_("0-7") {
    put("sys/devices/system/cpu/online", all_);
    for (const std::string& core : cores) {
      for (const int cpu : parse_cpus(core)) put_cpu(cpu, "topology/thread_siblings_list", core);
    }
    put("sys/devices/system/node/online", fmt::format("0-{}", numa.size() - 1));
    for (std::size_t node = 0; node < numa.size(); ++node)
      put(fmt::format("sys/devices/system/node/node{}/cpulist", node), numa[node]);
    put("proc/100/environ", "A=b");
  }

  void put_cpu(int cpu, const std::string& file, const std::string& text) const {
    put(fmt::format("sys/devices/system/cpu/cpu{}/{}", cpu, file), text);
  }

  /// A process with one busy thread on each of these CPUs, for ten seconds.
  Report run(
      const std::vector<int>& cpus, const std::function<void()>& meanwhile = [] {}) const {
    advance(cpus, 0);
    Auditor auditor({.roots = {100}, .root = path()}, 0);
    advance(cpus, 10);
    meanwhile();
    auditor.sample(10);
    return auditor.report();
  }

 private:
  static std::string stat(int id, std::size_t seconds, int cpu) {
    std::string text = fmt::format("{} (a) b\n(c) R 1", id);
    for (int field = 5; field <= 52; ++field)
      text += fmt::format(" {}", field == 14 ? 100 * seconds : field == 39 ? cpu : 0);
    return text;
  }

  void advance(const std::vector<int>& cpus, std::size_t seconds) const {
    put("proc/100/stat", stat(100, seconds * cpus.size(), 0));
    for (const int cpu : cpus) {
      const fs::path task = fmt::format("proc/100/task/{}", 100 + cpu);
      put(task / "stat", stat(100 + cpu, seconds, cpu));
      put(task / "schedstat", fmt::format("{}000000000 0 1", seconds));
      put(task / "status", "Cpus_allowed_list:\t" + all_);
    }
  }

  std::string all_;
};

const std::vector<std::string> kTwoSockets{"0,4", "1,5", "2,6", "3,7"};
const std::vector<std::string> kTwoNodes{"0-1,4-5", "2-3,6-7"};
const std::vector<std::string> kHybrid{"0-1", "2-3", "4", "5", "6", "7"};

std::vector<std::string> codes(const Report& report) {
  std::vector<std::string> found;
  found.reserve(report.findings.size());
  for (const Finding& finding : report.findings) found.push_back(finding.code);
  return found;
}

TEST(Audit, OneThreadOnEachCoreIsHealthy) {
  const Report report = Node(kTwoSockets, kTwoNodes).run({0, 1, 2, 3});
  EXPECT_THAT(codes(report), IsEmpty());
  EXPECT_EQ(std::tuple(report.cores_granted, report.cores_allowed, report.cores_busy),
            std::tuple(4, 4, 4.0));
  EXPECT_EQ(report.threads.at(0).name, "a) b\n(c");
  EXPECT_THAT(codes(Node(kHybrid, {"0-7"}).run({0, 2, 4, 5, 6, 7})), IsEmpty());
}

TEST(Audit, FindsThreadsThatShareACoreWhileOthersIdle) {
  EXPECT_THAT(codes(Node(kTwoSockets, kTwoNodes).run({0, 4, 2, 6})), ElementsAre("smt_shared"));
  EXPECT_THAT(codes(Node(kHybrid, {"0-7"}).run({0, 1, 2, 3, 4, 5})), ElementsAre("smt_shared"));
  EXPECT_THAT(codes(Node(kHybrid, {"0-7"}).run({0, 1, 2, 3, 4, 5, 6, 7})), IsEmpty());
}

TEST(Audit, FindsMemoryOnTheFarSocket) {
  const Node node(kTwoSockets, kTwoNodes);
  node.put("proc/100/numa_maps", "7f00 default anon=9 N0=500000 N1=480000 kernelpagesize_kB=4\n");
  EXPECT_THAT(codes(node.run({0, 1, 2, 3})), IsEmpty());
  node.put("proc/100/numa_maps", "7f00 default file=/a\\040b N1=500 kernelpagesize_kB=2048\n");
  EXPECT_THAT(codes(node.run({0, 1, 2, 3})), ElementsAre("numa_remote"));
}

TEST(Audit, FindsEachKindOfSlowClock) {
  const Node node(kHybrid, {"0-7"});
  const std::vector<int> cpus{0, 2, 4, 5, 6, 7};
  for (const int cpu : cpus) {
    // The small cores are slower by design, and this driver's `powersave` is its ordinary mode.
    for (const char* file : {"cpufreq/cpuinfo_max_freq", "cpufreq/scaling_max_freq"})
      node.put_cpu(cpu, file, cpu < 4 ? "5000000" : "2800000");
    node.put_cpu(cpu, "cpufreq/scaling_driver", "intel_pstate");
    node.put_cpu(cpu, "cpufreq/scaling_governor", "powersave");
  }
  node.put_cpu(0, "thermal_throttle/core_throttle_count", "3");
  EXPECT_THAT(codes(node.run(cpus)), IsEmpty());
  EXPECT_THAT(
      codes(node.run(cpus, [&] { node.put_cpu(0, "thermal_throttle/core_throttle_count", "9"); })),
      ElementsAre("slow_clock"));
  node.put_cpu(2, "cpufreq/scaling_max_freq", "1200000");
  EXPECT_THAT(node.run(cpus).findings.at(0).evidence, ::testing::HasSubstr("capped at 1200"));
  node.put_cpu(0, "cpufreq/scaling_driver", "acpi-cpufreq");
  EXPECT_THAT(node.run(cpus).findings.at(0).evidence, ::testing::HasSubstr("save power"));
}

TEST(Audit, FindsAStarvedGpu) {
  const Node node(kTwoSockets, kTwoNodes);
  Report report = node.run({0});
  report.gpu_utilisation = 0.2;
  diagnose(report, CpuMap(node.path()));
  EXPECT_EQ(codes(report).at(0), "gpu_starved");
  EXPECT_EQ(report.findings[0].fix.find("DataLoader"), std::string::npos);
  report.gpu_utilisation = 0.97;
  diagnose(report, CpuMap(node.path()));
  EXPECT_THAT(codes(report), IsEmpty());
}

TEST(Audit, DoesNotBlameAJobForTheTimeThatAHypervisorTook) {
  const Node node(kTwoSockets, kTwoNodes);
  const auto with_theft = [&](const std::vector<int>& cpus, double share) {
    Report report = node.run(cpus);
    report.cores_stolen = share * report.cores_busy;
    report.cores_busy -= report.cores_stolen;
    diagnose(report, CpuMap(node.path()));
    return codes(report);
  };
  EXPECT_THAT(with_theft({0, 1, 2, 3}, 0.4), ElementsAre("contention"));
  EXPECT_THAT(with_theft({0}, 0.6), ElementsAre("serial", "contention"));
  node.put("proc/100/environ", "OMP_NUM_THREADS=1");
  node.put("proc/100/maps", "7f00-7f10 r-xp 0 08:01 5 /usr/lib/libgomp.so.1\n");
  EXPECT_THAT(with_theft({0}, 0.6), ElementsAre("thread_limit", "contention"));
  EXPECT_THAT(with_theft({0, 1, 2, 3}, 0.7), ElementsAre("contention"));
}

TEST(Audit, BlamesAVariableOnlyIfALoadedLibraryReadsIt) {
  for (const auto& [variable, library, code] :
       {std::tuple{"OMP_NUM_THREADS", "libgomp-a34b3233.so.1", "thread_limit"},
        {"OMP_NUM_THREADS", "libscipy_openblas64_-56d6093b.so", "thread_limit"},
        {"OMP_NUM_THREADS", "libc.so.6", "serial"},
        {"OMP_THREAD_LIMIT", "libopenblas.so.0", "serial"},
        {"OPENBLAS_NUM_THREADS", "libopenblas.so.0", "thread_limit"},
        {"OPENBLAS_NUM_THREADS", "libgomp.so.1", "serial"},
        {"MKL_NUM_THREADS", "libtorch_cpu.so", "thread_limit"},
        {"TF_NUM_INTRAOP_THREADS", "libtorch_cpu.so", "serial"}}) {
    const Node node(kTwoSockets, kTwoNodes);
    node.put("proc/100/environ", fmt::format("{}=1", variable));
    node.put("proc/100/maps", fmt::format("7f00-7f10 r-xp 0 08:01 5 /usr/lib/{}\n", library));
    EXPECT_THAT(codes(node.run({0})), ElementsAre(code)) << variable << " with " << library;
  }
}

/// A step under task/cgroup, on the CPUs `0,4` of a job that has three of the four cores.
Report audit_of_step(const std::string& job_folder, const std::string& tasks) {
  const Node node(kTwoSockets, kTwoNodes);
  node.put("proc/100/cgroup", fmt::format("0::/{}/step_0/user/task_0\n", job_folder));
  node.put("proc/self/mountinfo", "35 24 0:30 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  const fs::path job = fs::path("sys/fs/cgroup") / job_folder;
  node.put(job / "cpuset.cpus.effective", "0-2,4-6");
  node.put(job / "step_0/cpuset.cpus.effective", "0,4");
  node.put(job / "step_0/user/task_0/cpuset.cpus.effective", "0,4");
  node.put("proc/100/environ",
           fmt::format("SLURM_STEP_ID=0{0}SLURM_NODEID=2{0}SLURM_JOB_CPUS_PER_NODE=2(x2),6{0}"
                       "SLURM_STEP_TASKS_PER_NODE={1}",
                       '\0', tasks));
  return node.run({0}, [&] { node.put("proc/100/task/100/status", "Cpus_allowed_list:\t0,4"); });
}

TEST(Audit, HoldsAStepToTheCoresOfItsJobAndAdvisesInSlurmsCpus) {
  for (const char* folder : {"slurmstepd.scope/job_7", "slurmstepd.scope/s8FMQ2TGN0J400"}) {
    const Report report = audit_of_step(folder, "1(x3)");
    EXPECT_EQ(report.cores_granted, 3);
    ASSERT_THAT(codes(report), ElementsAre("affinity"));
    EXPECT_EQ(report.findings[0].fix, "srun --cpus-per-task=6 COMMAND");
  }
}

TEST(Audit, HoldsOneTaskOfSeveralToItsShare) {
  const Report report = audit_of_step("job_7", "1(x2),3");
  EXPECT_EQ(report.cores_granted, 1);
  EXPECT_THAT(codes(report), IsEmpty());
}

TEST(Audit, FindsACgroupV2Quota) {
  const Node node(kTwoSockets, kTwoNodes);
  node.put("proc/100/cgroup", "0::/job\n");
  node.put("proc/self/mountinfo", "35 24 0:30 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  node.put("sys/fs/cgroup/job/cpu.max", "100000 100000");
  node.put("sys/fs/cgroup/job/cpu.stat", "nr_throttled 5\n");
  EXPECT_THAT(
      codes(node.run({0}, [&] { node.put("sys/fs/cgroup/job/cpu.stat", "nr_throttled 95\n"); })),
      ElementsAre("cgroup_quota"));
}

}  // namespace
}  // namespace cnnbench::audit
