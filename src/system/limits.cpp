#include "system/limits.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <limits>
#include <sstream>

#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace cnnbench {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

std::vector<std::string> lines_of(const fs::path& path) { return split(system_text(path), '\n'); }

bool lists(const std::string& list, const std::string& item) {
  return std::ranges::count(split(list, ','), item) > 0;
}

/// The path of a process's group in the hierarchy of a v1 controller, or in the v2 one for "".
std::optional<fs::path> own_group(const fs::path& root, const std::string& controller,
                                  const std::string& process) {
  for (const std::string& line : lines_of(root / "proc" / process / "cgroup")) {
    const auto fields = split(line, ':');
    if (fields.size() >= 3 && lists(fields[1], controller)) {
      return line.substr(fields[0].size() + fields[1].size() + 2);
    }
  }
  return std::nullopt;
}

// Cached files also count against a group, but the kernel drops them before it kills anything.
double cgroup_headroom(const fs::path& folder) {
  const auto v2 = system_number(folder / "memory.max");
  const double limit =
      v2.value_or(system_number(folder / "memory.limit_in_bytes").value_or(kUnlimited));
  return limit - field_in(folder / "memory.stat", v2 ? "anon" : "total_rss").value_or(0);
}

// Slurm may enforce its limit by polling, with no cgroup to show for it. Zero means all memory.
double slurm_memory() {
  const auto number = [](const char* name) {
    return parse_number(environment_variable(name).value_or("")).value_or(0);
  };
  const double megabytes = std::max(number("SLURM_MEM_PER_NODE"),
                                    number("SLURM_MEM_PER_CPU") * number("SLURM_CPUS_ON_NODE"));
  return megabytes > 0 ? megabytes * kMebibyte : kUnlimited;
}

}  // namespace

std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller,
                                     const std::string& process) {
  std::vector<fs::path> folders;
  for (const std::string& line : lines_of(root / "proc/self/mountinfo")) {
    const auto fields = split(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool v1 = type == "cgroup" && lists(fields.back(), controller);
    if (!v1 && type != "cgroup2") continue;
    const auto group = own_group(root, v1 ? controller : "", process);
    if (!group) continue;
    folders.push_back(root / fs::path(fields[4]).relative_path());
    for (const fs::path& part : group->lexically_relative(fields[3])) {
      if (part == "..") break;
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

std::optional<double> field_in(const fs::path& path, const std::string& key) {
  for (const std::string& line : lines_of(path)) {
    std::istringstream words(line);
    std::string name;
    std::string value;
    if (words >> name >> value && name == key) return parse_number(value);
  }
  return std::nullopt;
}

std::optional<double> cpu_quota(const fs::path& root, const std::string& process) {
  double cores = kUnlimited;
  for (const fs::path& folder : cgroup_folders(root, "cpu", process)) {
    const auto v2 = split(system_text(folder / "cpu.max"), ' ');
    const auto quota =
        v2.size() == 2 ? parse_number(v2[0]) : system_number(folder / "cpu.cfs_quota_us");
    const auto period =
        v2.size() == 2 ? parse_number(v2[1]) : system_number(folder / "cpu.cfs_period_us");
    if (quota > 0 && period > 0) cores = std::min(cores, *quota / *period);
  }
  return cores < kUnlimited ? std::optional(cores) : std::nullopt;
}

double count_oom_kills() { return field_in("/proc/vmstat", "oom_kill").value_or(0); }

double available_memory(const fs::path& root) {
  double bytes = 1024 * field_in(root / "proc/meminfo", "MemAvailable:").value_or(kUnlimited);
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    bytes = std::min(bytes, cgroup_headroom(folder));
  }
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    bytes = std::min(bytes, static_cast<double>(address_space.rlim_cur));
  }
  return std::max(0.0, std::min(bytes, slurm_memory()));
}

}  // namespace cnnbench
