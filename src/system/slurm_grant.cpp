#include "system/slurm_grant.hpp"

#include "base/child_process.hpp"
#include "base/fold.hpp"
#include "base/text.hpp"

namespace cnnbench {

std::optional<int> slurm_cpus_per_core(const Environment& environment) {
  const std::string node = value_or(environment, "SLURMD_NODENAME", "");
  if (node.empty()) return std::nullopt;
  std::map<std::string, std::int64_t> shape;
  for (const std::string& word :
       split(capture({"scontrol", "--oneliner", "show", "node", node}).output, ' ')) {
    const auto sides = split(word, '=');
    shape.emplace(sides.front(), parse_integer(sides.back()).value_or(0));
  }
  const std::int64_t cores = shape["Sockets"] * shape["CoresPerSocket"];
  if (cores <= 0 || shape["CPUTot"] < cores) return std::nullopt;
  const std::int64_t configured = shape["CPUTot"] / cores;
  const auto asked = parse_integer(value_or(environment, "SLURM_THREADS_PER_CORE", ""));
  return static_cast<int>(asked > 0 ? std::min(*asked, configured) : configured);
}

std::optional<int> count_on_node(const std::string& list, int index) {
  std::optional<int> first;
  std::int64_t nodes = 0;
  for (const std::string& entry : split(list, ',')) {
    const auto parts = split(entry, '(');
    const auto count = parse_integer(parts[0]);
    if (!count) break;
    if (!first) first = *count;
    nodes +=
        parts.size() > 1 ? parse_integer(split(split(entry, 'x').back(), ')')[0]).value_or(1) : 1;
    if (index < nodes) return *count;
  }
  return first;
}

}  // namespace cnnbench
