#include "system/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <memory>

#include "base/child_process.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "system/arm_names.hpp"

namespace cnnbench {
namespace {

using Handle = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Handle new_handle() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw Error("hwloc: {}", last_system_error());
  hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  return {topology, hwloc_topology_destroy};
}

std::vector<hwloc_obj_t> objects(hwloc_topology_t topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> found;
  hwloc_obj_t object = nullptr;
  while ((object = hwloc_get_next_obj_by_type(topology, type, object)) != nullptr) {
    found.push_back(object);
  }
  return found;
}

std::string info(hwloc_obj_t object, const char* name) {
  const char* value = object != nullptr ? hwloc_obj_get_info_by_name(object, name) : nullptr;
  return value != nullptr ? std::string(trim(value)) : "";
}

std::string name_of_package(hwloc_obj_t package) {
  const std::string implementer = info(package, "CPUImplementer");
  return implementer.empty() ? info(package, "CPUModel")
                             : arm_cpu_name(implementer, info(package, "CPUPart"));
}

std::vector<Core> find_cores(hwloc_topology_t topology) {
  std::vector<Core> cores;
  hwloc_obj_t current = nullptr;
  for (hwloc_obj_t pu : objects(topology, HWLOC_OBJ_PU)) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, pu);
    if (core == nullptr || core != current) {
      hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, pu);
      cores.push_back({{},
                       package != nullptr ? static_cast<int>(package->os_index) : -1,
                       hwloc_bitmap_first(pu->nodeset)});
      const int kind = hwloc_cpukinds_get_by_cpuset(topology, pu->cpuset, 0);
      hwloc_cpukinds_get_info(topology, kind, nullptr, &cores.back().speed_rank, nullptr, nullptr,
                              0);
    }
    current = core;
    cores.back().cpus.push_back(static_cast<int>(pu->os_index));
  }
  return cores;
}

/// What hwloc's plug-ins make of a PCI device. A display adapter has none of it.
struct ComputeDevices {
  bool any = false;
  int partitions =
      0;  ///< each of AMD's has a device, and each of Intel's tiles one below the card's
  std::string name{};

  void add_below(hwloc_obj_t parent) {
    for (hwloc_obj_t device = parent->io_first_child; device != nullptr;
         device = device->next_sibling) {
      const std::string_view kind = device->name != nullptr ? device->name : "";
      const bool is_partition = kind.starts_with("rsmi") ||
                                (kind.starts_with("ze") && parent->type == HWLOC_OBJ_OS_DEVICE);
      if (!is_partition && !kind.starts_with("cuda") && !kind.starts_with("nvml") &&
          !kind.starts_with("opencl") && !kind.starts_with("ze"))
        continue;
      any = true;
      partitions += is_partition ? 1 : 0;
      if (name.empty()) name = info(device, "GPUModel") + info(device, "LevelZeroModel");
      add_below(device);
    }
  }
};

std::vector<Gpu> find_gpus(hwloc_topology_t topology) {
  std::vector<Gpu> gpus;
  for (hwloc_obj_t card : objects(topology, HWLOC_OBJ_PCI_DEVICE)) {
    const auto& pci = card->attr->pcidev;
    const PciId id{pci.class_id, pci.vendor_id, pci.device_id};
    ComputeDevices devices;
    devices.add_below(card);
    if (!devices.any && !id.is_accelerator()) continue;
    hwloc_obj_t near = hwloc_get_non_io_ancestor_obj(topology, card);
    Gpu gpu{devices.name.empty() ? info(card, "PCIDevice") : devices.name,
            fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func),
            hwloc_bitmap_first(near->nodeset), id.gpu_vendor()};
    for (int cpu = hwloc_bitmap_first(near->cpuset); cpu >= 0;
         cpu = hwloc_bitmap_next(near->cpuset, cpu))
      gpu.cpus.push_back(cpu);
    gpus.insert(gpus.end(), std::max(1, devices.partitions), gpu);
  }
  std::ranges::stable_sort(gpus, {}, &Gpu::bus_id);
  return gpus;
}

Topology summarise(hwloc_topology_t topology) {
  Topology result;
  for (hwloc_obj_t package : objects(topology, HWLOC_OBJ_PACKAGE)) {
    if (hwloc_bitmap_iszero(package->cpuset) == 0) ++result.packages;
    if (result.cpu_name.empty()) result.cpu_name = name_of_package(package);
  }
  if (result.cpu_name.empty()) result.cpu_name = info(hwloc_get_root_obj(topology), "Architecture");
  result.numa_nodes = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE);
  result.memory_bytes = static_cast<double>(hwloc_get_root_obj(topology)->total_memory);
  result.cores = find_cores(topology);
  result.gpus = find_gpus(topology);
  return result;
}

}  // namespace

int Topology::pus() const {
  std::size_t count = 0;
  for (const Core& core : cores) count += core.cpus.size();
  return static_cast<int>(count);
}

Topology discover_topology() {
  const Handle handle = new_handle();
  const Bitmap mask(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_topology_load(handle.get()) != 0 ||
      hwloc_get_cpubind(handle.get(), mask.get(), HWLOC_CPUBIND_THREAD) != 0 ||
      hwloc_topology_restrict(handle.get(), mask.get(), HWLOC_RESTRICT_FLAG_ADAPT_IO) != 0) {
    throw Error("hwloc cannot read this machine: {}", last_system_error());
  }
  return summarise(handle.get());
}

std::optional<Topology> load_topology(const std::string& text) {
  const auto load = [&]() -> std::optional<Topology> {
    const Handle handle = new_handle();
    if (hwloc_topology_set_xmlbuffer(handle.get(), text.c_str(),
                                     static_cast<int>(text.size()) + 1) != 0 ||
        hwloc_topology_load(handle.get()) != 0) {
      return std::nullopt;
    }
    return summarise(handle.get());
  };
  // hwloc trusts its files, and crashes on some damaged ones.
  return survives([&] { load(); }) ? load() : std::nullopt;
}

}  // namespace cnnbench
