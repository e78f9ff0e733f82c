#include "base/fold.hpp"
#include "base/units.hpp"
#include "system/audit/cpu_state.hpp"
#include "system/health/counters.hpp"
#include "system/health/health.hpp"
#include "system/placement.hpp"

namespace cnnbench::health {
namespace {

/// The labels of a controller's modules that have had errors.
std::vector<std::string> modules_with_errors(const fs::path& controller) {
  std::vector<std::string> labels;
  for (const fs::path& module : system_entries(controller)) {
    if (system_number(module / "dimm_ue_count") > 0 || system_number(module / "dimm_ce_count") > 0)
      labels.push_back(system_text(module / "dimm_label"));
  }
  return labels;
}

/// The line reads `Node 0 MemTotal: 263855932 kB`.
std::optional<double> memory_of_node(const fs::path& node) {
  for (const std::string& line : split(system_text(node / "meminfo"), '\n')) {
    if (line.find("MemTotal:") == std::string::npos) continue;
    const auto kibibytes = parse_number(split(trim(split(line, ':')[1]), ' ')[0]);
    if (kibibytes) return 1024 * *kibibytes;
  }
  return {};
}

// A node without cores is a GPU's memory or an expander's. The kernel keeps up to a few GiB of one
// node for itself, and a missing module takes more.
HealthCheck check_numa_memory(const fs::path& root) {
  constexpr double kKeptByKernel = 3072 * kMebibyte;
  HealthCheck unknown{"numa_memory", "the node", Health::kUnknown,
                      "the memory of its NUMA nodes cannot be read"};
  std::vector<std::pair<double, std::string>> nodes;
  double total = 0;
  for (const fs::path& node : system_entries(root / "sys/devices/system/node", "node")) {
    if (system_text(node / "cpulist").empty()) continue;
    const auto bytes = memory_of_node(node);
    if (!bytes) return unknown;
    nodes.emplace_back(*bytes, node.filename().string().substr(4));
    total += *bytes;
  }
  if (nodes.empty()) return unknown;
  const auto [least, most] = std::ranges::minmax(nodes);
  const bool uneven =
      most.first - least.first > std::clamp(kKeptByKernel, 0.05 * most.first, 0.25 * most.first);
  return {"numa_memory", "the node", uneven ? Health::kFailed : Health::kOk,
          uneven ? fmt::format("NUMA node {} has {}, and node {} has {}", least.second,
                               format_bytes(least.first), most.second, format_bytes(most.first))
                 : fmt::format("{} in {} NUMA node{}", format_bytes(total), nodes.size(),
                               nodes.size() == 1 ? "" : "s of like size"),
          total / 1024 / kMebibyte};
}

HealthCheck check_online(const fs::path& folder, const std::vector<int>& online) {
  std::vector<int> offline = parse_cpus(system_text(folder / "present"));
  if (offline.empty() || online.empty())
    return {"cpu_online", "the node", Health::kUnknown, "its list of CPUs cannot be read"};
  std::erase_if(offline, [&](int cpu) { return std::ranges::binary_search(online, cpu); });
  // A site that turns SMT off, or down as on POWER, takes the same threads from every core.
  const std::string smt = system_text(folder / "smt/control");
  const bool by_choice = offline.size() % online.size() == 0 &&
                         (parse_integer(smt) ||
                          (!smt.starts_with("not") && system_text(folder / "smt/active") == "0"));
  const bool whole = offline.empty() || by_choice;
  return {"cpu_online", "the node", whole ? Health::kOk : Health::kFailed,
          whole ? fmt::format("{} CPUs are online{}", online.size(),
                              offline.empty() ? "" : ", without SMT's others")
                : fmt::format("CPUs {} are offline", format_cpus(offline)),
          online.size()};
}

HealthCheck check_governor(const fs::path& root, const std::vector<int>& online) {
  if (const auto fault = audit::find_clock_fault(root, online))
    return {"cpu_governor", "the node", Health::kWarning,
            fmt::format("{}; fix: {}", fault->evidence, fault->fix)};
  std::set<std::string> governors;
  for (const int cpu : online) {
    const fs::path folder = root / fmt::format("sys/devices/system/cpu/cpu{}/cpufreq", cpu);
    governors.insert(
        system_number(folder / "cpuinfo_max_freq") ? system_text(folder / "scaling_governor") : "");
  }
  if (governors.empty() || governors.contains(""))
    return {"cpu_governor", "the node", Health::kUnknown, "the kernel does not show the clocks"};
  return {"cpu_governor", "the node", Health::kOk,
          "the governor is " + join({governors.begin(), governors.end()}, " and ")};
}

}  // namespace

Checks check_memory(const fs::path& root) {
  Checks checks;
  for (const ComponentErrors& controller : edac_errors(root)) {
    HealthCheck& check = checks.emplace_back(controller.judge("edac"));
    const auto modules = modules_with_errors(root / "sys/devices/system/edac/mc" /
                                             split(controller.component, ' ').back());
    if (!modules.empty()) check.detail += ", in " + join(modules, " and ");
  }
  if (checks.empty())
    checks.push_back(
        {"edac", "the node", Health::kUnknown, "no driver counts the memory's errors"});
  checks.push_back(check_numa_memory(root));
  return checks;
}

Checks check_cpus(const fs::path& root) {
  const fs::path folder = root / "sys/devices/system/cpu";
  const std::vector<int> online = parse_cpus(system_text(folder / "online"));
  return {check_online(folder, online), check_governor(root, online)};
}

}  // namespace cnnbench::health
