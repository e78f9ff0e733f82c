#include "system/placement.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <map>

#include "base/error.hpp"
#include "base/fold.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "system/gpus.hpp"
#include "system/limits.hpp"
#include "system/nvml.hpp"
#include "system/provenance.hpp"
#include "system/slurm_grant.hpp"

namespace cnnbench {

namespace {

/// hwloc sees a card only through its plug-ins, and Slurm narrows the cards by a variable.
int count_gpus(const Machine& machine) {
  if (const auto names = visible_gpu_names(machine.vendor)) return static_cast<int>(names->size());
  return environment_variable("SLURM_JOB_ID") ? 0 : count_cards(machine.topology);
}

/// Those of `cpus` that are local to a GPU; all of them if none is.
std::vector<int> cpus_near(const Topology& topology, const std::string& bus_id,
                           const std::vector<int>& cpus, const fs::path& root) {
  const auto known = std::ranges::find(topology.gpus, bus_id, &Gpu::bus_id);
  if (known == topology.gpus.end()) return nearest_cpus(bus_id, cpus, root);
  std::vector<int> nearest = cpus;
  std::erase_if(nearest, [&](int cpu) { return !std::ranges::binary_search(known->cpus, cpu); });
  return nearest.empty() ? cpus : nearest;
}

}  // namespace

int count_cards(const Topology& topology, const fs::path& root) {
  const Vendor vendor = gpu_vendor(topology, root);
  const auto listed = std::ranges::count_if(
      topology.gpus, [&](const Gpu& gpu) { return gpu.vendor.value_or(vendor) == vendor; });
  return static_cast<int>(std::max(std::ssize(find_driver_gpus(vendor, root)), listed));
}

Vendor gpu_vendor(const Topology& topology, const fs::path& root) {
  std::optional<Vendor> vendor = vendor_of_drivers(root);
  for (const Gpu& gpu : topology.gpus) lower_to(vendor, gpu.vendor);
  return vendor ? *vendor : vendor_of_variables().value_or(Vendor::kNvidia);
}

std::vector<std::string> bus_ids_of(const Machine& machine, const std::vector<int>& positions) {
  const auto visible = visible_gpu_names(machine.vendor).value_or(std::vector<std::string>());
  const auto names = each(positions, [&](int id) {
    return id < std::ssize(visible) ? visible[id] : std::to_string(id);
  });
  if (machine.vendor == Vendor::kNvidia) {
    const Nvml nvml;
    return each(names, [&](const std::string& name) { return nvml.locate(name).bus_id; });
  }
  return each(names, [&](const std::string& name) {
    const auto gpu = locate_driver_gpu(machine.vendor, name, system_root());
    return gpu ? gpu->bus_id : "";
  });
}

int Machine::usable_cores() const {
  const auto cores = static_cast<double>(topology.cores.size());
  return std::max(1, static_cast<int>(std::min(cores, quota.value_or(cores))));
}

std::int64_t granted_cores() {
  const auto cpus = parse_integer(environment_variable("SLURM_CPUS_ON_NODE").value_or(""));
  if (cpus <= 0) return INT_MAX;
  const Environment own = read_environment(::getpid()).value_or(Environment{});
  return divide_up<std::int64_t>(*cpus, slurm_cpus_per_core(own).value_or(1));
}

Machine this_machine() { return this_machine(granted_cores()); }

Machine this_machine(std::int64_t most_cores) {
  Machine machine{discover_topology(), cpu_quota()};
  machine.vendor = gpu_vendor(machine.topology);
  machine.gpus = count_gpus(machine);
  machine.topology.cores.resize(std::min(most_cores, std::ssize(machine.topology.cores)));
  return machine;
}

int granted_nodes() {
  return static_cast<int>(
      parse_integer(environment_variable("SLURM_JOB_NUM_NODES").value_or("")).value_or(1));
}

Machine part_of(Machine machine, int part, int parts) {
  std::vector<Core>& cores = machine.topology.cores;
  const auto size = std::ssize(cores);
  cores = {cores.begin() + size * part / parts,
           cores.begin() + std::max(size * (part + 1) / parts, size * part / parts + 1)};
  return machine;
}

Machine part_near(Machine machine, const std::vector<std::string>& bus_ids, int gpu,
                  const fs::path& root) {
  std::vector<Core>& cores = machine.topology.cores;
  const std::vector<int> cpus = each(cores, [](const Core& core) { return core.cpus.front(); });
  const auto local =
      each(bus_ids, [&](const auto& id) { return cpus_near(machine.topology, id, cpus, root); });
  const std::vector<int>& own = local.at(gpu);
  // If the job has no cores near some GPU, that one must take its part of the others'.
  if (std::ranges::count(local, cpus) > 0)
    return part_of(machine, gpu, static_cast<int>(bus_ids.size()));
  std::erase_if(cores,
                [&](const Core& core) { return std::ranges::count(own, core.cpus[0]) == 0; });
  return part_of(machine, static_cast<int>(std::count(local.begin(), local.begin() + gpu, own)),
                 static_cast<int>(std::ranges::count(local, own)));
}

ThreadRequest complete(ThreadRequest request, const Machine& machine) {
  auto& [cores, intra, inter] = request;
  if (inter == 0) inter = cores > 0 && intra > 0 ? std::max(1, cores / intra) : 1;
  if (cores == 0) cores = machine.usable_cores();
  if (intra == 0) intra = std::max(1, cores / inter);
  return request;
}

Placement place(const ThreadRequest& request, const Machine& machine) {
  const auto [cores, intra, inter] = complete(request, machine);
  if (cores > machine.usable_cores()) {
    throw UnavailableError("{} cores were asked for, and this job may use {}", cores,
                           machine.usable_cores());
  }
  if (std::int64_t{intra} * inter > cores) {
    throw UnavailableError("intra_threads {} times inter_threads {} is more than the {} cores",
                           intra, inter, cores);
  }
  std::vector<Core> order = machine.topology.cores;
  std::ranges::stable_sort(order, std::greater{}, &Core::speed_rank);
  const int threads = intra * inter;
  Placement placement{std::vector<std::vector<int>>(inter), {}};
  for (int thread = 0; thread < threads; ++thread) {
    placement.pools[thread / intra].push_back(order[thread].cpus.front());
  }
  if (order[threads - 1].speed_rank != order[0].speed_rank) {
    placement.warnings.emplace_back(
        "the cores are of different kinds, and the slowest sets the pace");
  }
  if (machine.quota && *machine.quota < static_cast<double>(order.size())) {
    placement.warnings.push_back(
        fmt::format("a CPU quota allows {:.3g} of the {} cores", *machine.quota, order.size()));
  }
  return placement;
}

std::vector<std::vector<int>> group_by_numa_node(const std::vector<int>& cpus,
                                                 const Topology& topology) {
  std::map<int, int> node_of;
  for (const Core& core : topology.cores) {
    for (const int cpu : core.cpus) node_of[cpu] = core.numa;
  }
  std::map<int, std::vector<int>> groups;
  for (const int cpu : cpus) groups[node_of.at(cpu)].push_back(cpu);
  return values_in(groups);
}

std::vector<int> parse_cpus(const std::string& list) {
  constexpr std::int64_t kMostCpus = 8192;
  std::vector<int> cpus;
  for (const std::string& range : split(list, ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_integer(trim(ends.front()));
    const auto last = parse_integer(trim(ends.back()));
    for (std::int64_t cpu = first.value_or(kMostCpus);
         cpu <= std::min(last.value_or(0), kMostCpus - 1); ++cpu) {
      cpus.push_back(static_cast<int>(cpu));
    }
  }
  return cpus;
}

std::vector<int> place_readers(const std::vector<int>& cores, int parts, int reserved,
                               int readers) {
  const int each = std::max(1, static_cast<int>(cores.size()) / parts);
  const int usable = std::max(1, each - reserved);
  std::vector<int> cpus;
  for (int part = 0; part < parts; ++part) {
    for (int reader = 0; reader < (readers > 0 ? readers : usable); ++reader)
      cpus.push_back(cores[(part * each + reader % usable) % cores.size()]);
  }
  return cpus;
}

std::vector<int> nearest_cpus(const std::string& bus_id, const std::vector<int>& cpus,
                              const fs::path& root) {
  const std::vector<int> local =
      parse_cpus(system_text(root / "sys/bus/pci/devices" / bus_id / "local_cpulist"));
  std::vector<int> nearest = cpus;
  std::erase_if(nearest, [&](int cpu) { return std::ranges::count(local, cpu) == 0; });
  return nearest.empty() ? cpus : nearest;
}

std::string format_cpus(std::vector<int> cpus) {
  std::ranges::sort(cpus);
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(cpus[first])
                                   : fmt::format("{}-{}", cpus[first], cpus[last]));
  }
  return join(ranges, ",");
}

}  // namespace cnnbench
