#include "system/audit/findings.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "system/audit/fixes.hpp"
#include "system/placement.hpp"

namespace cnnbench::audit {
namespace {

using Maybe = std::optional<Finding>;

class Diagnosis {
 public:
  Diagnosis(const Report& report, const CpuMap& cpus)
      : report_(report),
        cpus_(cpus),
        fixes_(report),
        granted_(report.cores_granted),
        busy_(report.cores_busy),
        stolen_(report.cores_stolen * busy_ / std::max(0.01, busy_ + report.cores_foreign)),
        runnable_(busy_ + stolen_ + report.cores_queued),
        variables_(report.software.group("variables")) {}

  std::vector<Finding> run() const {
    std::vector<Finding> findings;
    const auto add = [&](Maybe finding) {
      if (finding) findings.push_back(std::move(*finding));
      return finding.has_value();
    };
    // Each of these would also produce the symptoms of those after it.
    if (!add(quota())) {
      const bool narrow = add(affinity());
      const bool limited = add(thread_limit());
      if (!narrow && !limited && !add(waiting())) add(serial());
      if (!narrow) add(oversubscribed());
      add(contention());
    }
    for (const Maybe& finding : {smt_shared(), numa_remote(), slow_clock(), gpu_starved()})
      add(finding);
    std::ranges::stable_sort(findings, std::greater{}, &Finding::cores_lost);
    return findings;
  }

 private:
  bool has_idle_cores() const { return busy_ + stolen_ < 0.8 * granted_; }

  bool gpu_is_busy() const { return report_.gpu_utilisation > 0.6; }

  Maybe quota() const {
    if (!report_.quota || *report_.quota >= granted_ || report_.throttled_periods < report_.seconds)
      return {};
    return Finding{
        "cgroup_quota",
        fmt::format("a quota of {:.2f} cores, of {} that are visible, stopped the job {:.0f} times",
                    *report_.quota, granted_, report_.throttled_periods),
        fixes_.for_quota(std::max(1, static_cast<int>(*report_.quota))), granted_ - *report_.quota};
  }

  Maybe affinity() const {
    std::set<int> hot;
    for (const ThreadUse& thread : report_.threads) {
      if (thread.cpu_seconds + thread.wait_seconds > 0.1 * report_.seconds)
        hot.insert(thread.mask.begin(), thread.mask.end());
    }
    // An idle thread may keep a wide mask while those that work queue up under a narrow one.
    const std::set<int>& mask = report_.cores_queued > 0.3 && !hot.empty() ? hot : report_.allowed;
    const int cores = cpus_.count_cores(mask);
    if (!has_idle_cores() || cores == 0 || cores >= granted_ || runnable_ < 0.5 * cores) return {};
    const std::string fix = fixes_.for_affinity(cpus_.count_cores(report_.starting_mask) > cores);
    return Finding{"affinity",
                   fmt::format("{:.1f} runnable threads were held to CPUs {}: {} of {} cores",
                               runnable_, format_cpus({mask.begin(), mask.end()}), cores, granted_),
                   fix, granted_ - cores};
  }

  Maybe thread_limit() const {
    const int processes = std::max(1, report_.busy_processes);
    std::vector<std::string> limits;
    std::string fix = "export";
    for (const char* name : kThreadLimits) {
      if (!fixes_.reads(name)) continue;
      const auto limit = parse_integer(split(variables_.text(name), ',')[0]);
      const double most = static_cast<double>(limit.value_or(0)) * processes;
      // A job that stays far from the limit, or passes it, is not held by it.
      if (most <= 0 || most >= granted_ || runnable_ < 0.5 * most || busy_ > most + 0.5) continue;
      limits.push_back(fmt::format("{}={}", name, *limit));
      fix += fmt::format(" {}={}", name, std::max(1.0, std::floor(granted_ / processes)));
    }
    if (limits.empty() || !has_idle_cores()) return {};
    return Finding{"thread_limit",
                   fmt::format("{} allowed {:.1f} of {} cores to work", join(limits, " and "),
                               busy_, granted_),
                   fix, std::min<double>(granted_, report_.cores_allowed) - busy_};
  }

  Maybe waiting() const {
    if (runnable_ >= 0.5 || gpu_is_busy()) return {};
    const bool disk = report_.disk_share > 0.3;
    return Finding{
        "waiting",
        fmt::format("the whole job slept for {:.0f}% of the time, {}", 100 * (1 - runnable_),
                    disk ? "mostly on a disk" : "on a pipe, a lock, a timer or the network"),
        disk ? "cp -r DATA \"$TMPDIR\"  # and read it from there"
             : "strace -f -c -w COMMAND  # shows which calls it sleeps in",
        granted_ - busy_};
  }

  Maybe serial() const {
    if (runnable_ >= 0.75 * granted_ || granted_ < 2 || gpu_is_busy() || report_.threads.empty())
      return {};
    const ThreadUse& top = report_.threads[0];
    return Finding{
        "serial",
        fmt::format("only {:.1f} threads were runnable on {} cores; {} ran for {:.0f}% of the time",
                    runnable_, granted_, quote(top.name), 100 * top.cpu_seconds / report_.seconds),
        fixes_.for_serial(), granted_ - runnable_};
  }

  Maybe oversubscribed() const {
    const auto cpus = static_cast<double>(report_.allowed.size());
    // Some kernels count stolen time as the thread's own too.
    if (cpus == 0 || runnable_ - stolen_ < 1.4 * cpus) return {};
    int runtimes = 0;
    for (const std::string& path : report_.software.list("libraries")) {
      runtimes += fs::path(path).filename().string().find("omp") != std::string::npos ? 1 : 0;
    }
    const int processes = std::max(1, report_.busy_processes);
    // The cores are busy, so the loss is a guess: a share of their time goes to switching and
    // spinning.
    return Finding{
        "oversubscribed",
        fmt::format("{:.1f} threads of {} busy processes were runnable on {} CPUs{}", runnable_,
                    processes, cpus,
                    runtimes > 1 ? fmt::format(", with {} OpenMP runtimes loaded", runtimes) : ""),
        fixes_.for_oversubscription(), granted_ * (1 - cpus / runnable_) / 2};
  }

  Maybe contention() const {
    const double lost =
        std::min(report_.cores_foreign, report_.cores_queued) + report_.cores_stolen;
    if (lost < std::max(0.1, 0.05 * granted_)) return {};
    return Finding{
        "contention",
        fmt::format("other processes took {:.2f} cores and the hypervisor {:.2f}, while {:.2f} "
                    "threads queued",
                    report_.cores_foreign, report_.cores_stolen, report_.cores_queued),
        "sbatch --exclusive JOB  # or see who: ps -eo pcpu,psr,user,comm --sort=-pcpu | head",
        lost};
  }

  Maybe smt_shared() const {
    std::map<int, double> by_core;
    for (const int cpu : report_.granted)
      by_core[cpus_.core_of(cpu)] += value_or(report_.load_by_cpu, cpu, 0);
    const auto shared =
        std::ranges::count_if(by_core, [](auto& core) { return core.second > 1.5; });
    const auto used = std::ranges::count_if(by_core, [](auto& core) { return core.second > 0.25; });
    const double lost = std::min(static_cast<double>(shared), granted_ - static_cast<double>(used));
    if (lost < 1) return {};
    return Finding{"smt_shared",
                   fmt::format("{} cores ran several threads each, while {} idled", shared,
                               granted_ - static_cast<double>(used)),
                   fixes_.for_shared_cores(), lost};
  }

  Maybe numa_remote() const {
    std::map<int, double> work;
    for (const auto& [cpu, load] : report_.load_by_cpu)
      work[value_or(cpus_.numa_of, cpu, 0)] += load;
    double total = 0;
    for (const auto& entry : report_.memory_by_node) total += entry.second;
    double remote = 0;
    for (const auto& [node, bytes] : report_.memory_by_node)
      remote += std::max(0.0, bytes / total - work[node] / std::max(busy_, 0.01));
    if (cpus_.numa_of.empty() || work.size() < 2 || remote < 0.4 || busy_ < 0.5 || total < 1e8)
      return {};
    return Finding{
        "numa_remote",
        fmt::format("{:.0f}% of the memory was on other NUMA nodes than the work", 100 * remote),
        "numactl --localalloc COMMAND  # or one rank for each NUMA node", busy_ * remote / 4};
  }

  Maybe slow_clock() const {
    if (const auto& fault = report_.clock_fault)
      return Finding{"slow_clock", fault->evidence, fault->fix, busy_ * fault->share_lost};
    if (report_.thermal_events <= 0) return {};
    return Finding{
        "slow_clock",
        fmt::format("the cores were throttled for heat {:.0f} times", report_.thermal_events),
        "sensors  # then check the cooling", busy_ / 10};
  }

  Maybe gpu_starved() const {
    if (!report_.gpu_utilisation || gpu_is_busy() || report_.threads.empty()) return {};
    const double top = report_.threads[0].cpu_seconds / report_.seconds;
    if (top < 0.85) return {};
    return Finding{
        "gpu_starved",
        fmt::format("the GPU worked for {:.0f}% of the time, while the thread {} ran for {:.0f}%",
                    100 * *report_.gpu_utilisation, quote(report_.threads[0].name), 100 * top),
        fixes_.for_serial(), granted_};
  }

  const Report& report_;
  const CpuMap& cpus_;
  Fixes fixes_;
  double granted_;
  double busy_;
  double stolen_;  ///< by the hypervisor, from threads of the job that were ready to run
  double runnable_;
  Facts variables_;
};

}  // namespace

void diagnose(Report& report, const CpuMap& cpus) {
  report.findings = report.seconds < 1 ? std::vector<Finding>{} : Diagnosis(report, cpus).run();
  report.cores_unexplained = 0;
  // A limit on threads looks the same from outside.
  const auto serial = std::ranges::find(report.findings, "serial", &Finding::code);
  if (serial == report.findings.end() || Fixes(report).knows_software()) return;
  report.cores_unexplained = serial->cores_lost;
  report.findings.erase(serial);
}

void excuse_idle_cores(Report& report) {
  std::erase_if(report.findings, [](const Finding& finding) {
    return finding.code == "serial" || finding.code == "waiting" || finding.code == "thread_limit";
  });
}

void excuse_shared_cores(Report& report) {
  std::erase_if(report.findings,
                [](const Finding& finding) { return finding.code == "oversubscribed"; });
}

}  // namespace cnnbench::audit
