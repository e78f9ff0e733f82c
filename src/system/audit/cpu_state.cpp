#include "system/audit/cpu_state.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/text.hpp"
#include "system/limits.hpp"
#include "system/placement.hpp"

namespace cnnbench::audit {
namespace {

fs::path cpu_folder(const fs::path& root, int cpu) {
  return root / fmt::format("sys/devices/system/cpu/cpu{}", cpu);
}

}  // namespace

CpuMap::CpuMap(const fs::path& root)
    : online(parse_cpus(system_text(root / "sys/devices/system/cpu/online"))) {
  for (const int cpu : online) {
    const auto siblings =
        parse_cpus(system_text(cpu_folder(root, cpu) / "topology/thread_siblings_list"));
    if (!siblings.empty()) first_sibling[cpu] = siblings[0];
  }
  const fs::path nodes = root / "sys/devices/system/node";
  for (const int node : parse_cpus(system_text(nodes / "online"))) {
    for (const int cpu : parse_cpus(system_text(nodes / fmt::format("node{}/cpulist", node))))
      numa_of[cpu] = node;
  }
}

std::map<int, CpuTime> read_cpu_times(const fs::path& root) {
  static const auto kTicks = static_cast<double>(::sysconf(_SC_CLK_TCK));
  std::map<int, CpuTime> times;
  for (const std::string& line : split(system_text(root / "proc/stat"), '\n')) {
    if (!line.starts_with("cpu")) break;
    const auto fields = split(line, ' ');
    const auto cpu = parse_integer(fields[0].substr(3));
    if (!cpu || fields.size() < 9) continue;
    const auto seconds = [&](int field) {
      return parse_number(fields[field]).value_or(0) / kTicks;
    };
    times[static_cast<int>(*cpu)] = {seconds(1) + seconds(2) + seconds(3) + seconds(6) + seconds(7),
                                     seconds(8)};
  }
  return times;
}

Throttling read_throttling(const fs::path& root, pid_t pid) {
  Throttling throttling{cpu_quota(root, std::to_string(pid))};
  for (const fs::path& folder : cgroup_folders(root, "cpu", std::to_string(pid))) {
    throttling.throttled_periods += field_in(folder / "cpu.stat", "nr_throttled").value_or(0);
  }
  return throttling;
}

std::vector<int> read_cpuset(const fs::path& root, pid_t pid, const CpuMap& cpus) {
  std::vector<int> narrowest = cpus.online;
  bool in_step = false;
  for (const fs::path& folder : cgroup_folders(root, "cpuset", std::to_string(pid))) {
    in_step = in_step || folder.filename().string().starts_with("step_");
    if (in_step) continue;
    for (const char* name : {"cpuset.cpus.effective", "cpuset.effective_cpus"}) {
      const std::vector<int> listed = parse_cpus(system_text(folder / name));
      if (!listed.empty() && listed.size() < narrowest.size()) narrowest = listed;
    }
  }
  return narrowest;
}

double count_thermal_events(const fs::path& root, const std::vector<int>& cpus) {
  double events = 0;
  for (const int cpu : cpus) {
    const auto count =
        system_number(cpu_folder(root, cpu) / "thermal_throttle/core_throttle_count");
    if (!count) break;
    events += *count;
  }
  return events;
}

std::map<int, double> read_memory_by_node(const fs::path& root, pid_t pid) {
  std::map<int, double> bytes;
  for (const std::string& line :
       split(system_text(root / fmt::format("proc/{}/numa_maps", pid)), '\n')) {
    const double page = 1024 * parse_number(line.substr(line.rfind('=') + 1)).value_or(0);
    for (const std::string& word : split(line, ' ')) {
      const auto sides = split(word, '=');
      const auto node = word.starts_with('N') && sides.size() == 2
                            ? parse_integer(sides[0].substr(1))
                            : std::nullopt;
      if (node) bytes[static_cast<int>(*node)] += page * parse_number(sides[1]).value_or(0);
    }
  }
  return bytes;
}

std::optional<ClockFault> find_clock_fault(const fs::path& root, const std::vector<int>& cpus) {
  for (const int cpu : cpus) {
    const fs::path folder = cpu_folder(root, cpu) / "cpufreq";
    const auto megahertz = [&](const char* name) {
      return system_number(folder / name).value_or(0) / 1000;
    };
    const double best = megahertz("cpuinfo_max_freq");
    if (best <= 0) continue;
    // These two drivers call their ordinary, load-following mode `powersave`.
    const std::string driver = system_text(folder / "scaling_driver");
    const bool follows_load = driver == "intel_pstate" || driver == "amd-pstate-epp";
    const bool saves = follows_load
                           ? system_text(folder / "energy_performance_preference") == "power"
                           : system_text(folder / "scaling_governor") == "powersave";
    if (saves) {
      return ClockFault{
          fmt::format("CPU {} is set to save power, and can run at {:.0f} MHz", cpu, best),
          "sudo cpupower frequency-set -g performance",
          follows_load ? 0.2 : 1 - megahertz("cpuinfo_min_freq") / best};
    }
    // Sites turn turbo off on purpose, so only a cap below the base clock counts.
    const double base = megahertz("base_frequency") > 0 ? megahertz("base_frequency") : 0.6 * best;
    const double cap = megahertz("scaling_max_freq");
    if (cap > 0 && cap < 0.95 * base) {
      return ClockFault{fmt::format("CPU {} is capped at {:.0f} of {:.0f} MHz", cpu, cap, best),
                        fmt::format("sudo cpupower frequency-set -u {:.0f}MHz", best),
                        1 - cap / best};
    }
  }
  return std::nullopt;
}

}  // namespace cnnbench::audit
