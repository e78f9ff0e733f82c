#include "run/matrix/probes.hpp"

#include <set>

#include "base/fold.hpp"
#include "base/round_robin.hpp"
#include "base/units.hpp"

namespace cnnbench {
namespace {

using Scope = Probe::Scope;

/// A component, with the share of a device that measures it.
using Placed = std::pair<Component, DeviceChoice>;

std::string ranks_name(const DeviceChoice& device) {
  std::string ranks = counted(device.ranks(), device.device == Device::kGpu ? "GPU" : "rank");
  if (device.nodes == 1) return ranks;
  return device.device == Device::kCpu && device.ranks_per_node == 1
             ? counted(device.nodes, "node")
             : ranks + " on " + counted(device.nodes, "node");
}

/// How many of the cores that the device has on this node are in each socket or NUMA node.
std::map<int, int> cores_by(int Core::*domain, const DeviceChoice& device, const Machine& machine) {
  const std::vector<int> cpus =
      place({std::min(device.count() / device.nodes, machine.usable_cores())}, machine).pools.at(0);
  std::map<int, int> counts;
  for (const Core& core : machine.topology.cores) {
    if (std::ranges::count(cpus, core.cpus.front()) > 0) ++counts[core.*domain];
  }
  return counts;
}

std::vector<Placed> components_of_cpus(Scope scope, DeviceChoice device, const Machine& machine) {
  std::vector<Placed> placed;
  if (scope == Scope::kDirection) return placed;
  const bool by_socket = scope == Scope::kSocket;
  const std::map<int, int> domains =
      cores_by(by_socket ? &Core::package : &Core::numa, device, machine);
  if (scope == Scope::kRanks || scope == Scope::kPairs) {
    if (scope == Scope::kPairs && device.nodes > 1) device.ranks_per_node = 1;
    // One rank has nobody to sum with, so a lone node gets one for each NUMA node, or two.
    if (scope == Scope::kRanks && device.ranks() == 1)
      device.ranks_per_node =
          std::min(device.count(), std::max(2, static_cast<int>(domains.size())));
    device.threads = {1, 1, 1};
    if (device.ranks() > 1) placed.push_back({{ranks_name(device)}, device});
    return placed;
  }
  device.nodes = device.ranks_per_node = 1;
  for (const auto& [number, cores] : domains) {
    Component component{
        fmt::format("{} {}", by_socket ? "socket" : "NUMA node", std::max(0, number))};
    (by_socket ? component.socket : component.numa) = number;
    device.threads = {cores, cores, 1};
    placed.emplace_back(component, device);
  }
  return placed;
}

std::vector<Placed> components_of_gpus(Scope scope, DeviceChoice device) {
  std::vector<Placed> placed;
  const auto add_ranks = [&](const DeviceChoice& ranks) {
    if (ranks.ranks() > 1) placed.push_back({{ranks_name(ranks)}, ranks});
  };
  device.hybrid = false;
  const std::vector<int> ids = device.gpu_positions();
  DeviceChoice one = device;
  one.gpus = 1;
  one.gpu_ids.resize(std::min<std::size_t>(1, one.gpu_ids.size()));
  if (scope == Scope::kPairs) {
    add_ranks(one);
    device.nodes = 1;
  }
  if (scope == Scope::kRanks || scope == Scope::kPairs) {
    add_ranks(device);
    return placed;
  }
  one.nodes = 1;
  for (const int id : ids) {
    one.gpu_ids = {id};
    const std::string name = fmt::format("GPU {}", id);
    placed.push_back({{scope == Scope::kDirection ? "to " + name : name}, one});
    if (scope == Scope::kDirection)
      placed.push_back({{.name = "from " + name, .to_host = true}, one});
  }
  return placed;
}

bool can_run(const Probe& probe, Engine engine) {
  return engine == Engine::kNative || (engine == Engine::kPyTorch && probe.scope != Scope::kPairs);
}

/// Whole rounds of all pairs, and enough of them for an interval.
int rounds_of_links(int ranks) {
  constexpr int kFewest = 8;
  return round_up(kFewest, RoundRobin(ranks).rounds());
}

std::string obstacle_to(const Probe& probe, bool has_components) {
  if (has_components) {
    return fmt::format("{} needs a toolchain with the native engine{}", probe.name,
                       can_run(probe, Engine::kPyTorch) ? " or PyTorch" : "");
  }
  return fmt::format("{} needs {}, and the matrix's devices have none such here", probe.name,
                     probe.scope == Scope::kDirection ? "a GPU"
                     : probe.scope == Scope::kPairs   ? "several nodes, GPUs or ranks"
                                                      : "several cores or GPUs");
}

}  // namespace

std::vector<std::string> read_probes(const Yaml* listed) {
  const auto known = each(kProbes, [](const Probe& probe) { return std::string(probe.name); });
  std::vector<std::string> names;
  if (listed == nullptr || (listed->type == Yaml::Type::kList && listed->items.empty()))
    return names;
  for (const Yaml& item : listed->list("probes")) {
    const std::string name = item.convert(
        "a probe", [&](const auto& text) { return known[find_name("probe", text, known)]; });
    if (std::ranges::count(names, name) > 0) item.fail(fmt::format("probes lists {} twice", name));
    names.push_back(name);
  }
  return names;
}

bool applies_to(const Probe& probe, const Setting& setting) {
  if (setting.key == "precision") return probe.computes();
  return setting.has(kOfProbes) &&
         (probe.scope != Scope::kPairs || !setting.key.ends_with("_batches"));
}

std::vector<Cell> probe_cells(const std::vector<Cell>& rows,
                              const std::vector<DeviceChoice>& devices,
                              const std::vector<ToolchainChoice>& toolchains,
                              const Machine& machine) {
  const Probe& probe = *rows.at(0).probe();
  std::vector<Placed> components;
  std::set<std::string> seen;
  for (const DeviceChoice& device : devices) {
    for (Placed& placed : device.device == Device::kCpu
                              ? components_of_cpus(probe.scope, device, machine)
                              : components_of_gpus(probe.scope, device)) {
      // Devices that overlap share a component, unless `submit` sends them to different nodes.
      if (seen.insert(placed.first.name + json_line(encode(placed.second)) +
                      json_line(Json(device.slurm)))
              .second)
        components.push_back(std::move(placed));
    }
  }
  std::vector<Cell> cells;
  for (const Cell& row : rows) {
    for (const auto& [component, device] : components) {
      for (const ToolchainChoice& toolchain : toolchains) {
        Cell cell = row;
        cell.component = component;
        cell.device = device;
        cell.toolchain = toolchain.on(device.device);
        cell.recipe.kernels = cell.toolchain.kernels.value_or(cell.recipe.kernels);
        cell.swept.emplace(cell.swept.begin(), "component", component.name);
        if (probe.scope == Scope::kPairs) {
          cell.num_batches = rounds_of_links(device.ranks());
          cell.num_warmup_batches = 1;
        }
        if (can_run(probe, cell.toolchain.engine)) cells.push_back(std::move(cell));
      }
    }
  }
  if (!cells.empty()) return cells;
  Cell cell = rows[0];
  cell.device = devices.at(0);
  cell.toolchain = toolchains.at(0).on(cell.device.device);
  cell.component.obstacle = obstacle_to(probe, !components.empty());
  return {cell};
}

}  // namespace cnnbench
