#pragma once

#include <optional>
#include <string>
#include <vector>

#include "system/pci.hpp"

namespace cnnbench {

/// Packages, NUMA nodes and CPUs go by the operating system's numbers; -1 is unknown.
struct Core {
  std::vector<int> cpus;  ///< its hardware threads
  int package = -1;
  int numa = -1;
  int speed_rank = 0;  ///< on a hybrid CPU, higher for the more powerful kind of core
};

struct Gpu {
  std::string name;
  std::string bus_id;  ///< which the partitions of a card share
  int numa = -1;
  std::optional<Vendor> vendor{};
  std::vector<int> cpus{};  ///< that are local to it
};

/// The part of a machine that a process may use.
struct Topology {
  std::string cpu_name;
  int packages = 0;
  int numa_nodes = 0;
  double memory_bytes = 0;
  std::vector<Core> cores;  ///< neighbours in the machine are neighbours here
  std::vector<Gpu> gpus;    ///< in PCI bus order

  int pus() const;
};

/// This machine, within this process's affinity mask and cpuset.
Topology discover_topology();

/// What hwloc makes of XML in version 1 or 2, if it can read it.
std::optional<Topology> load_topology(const std::string& text);

/// A machine saved by `lstopo`, in XML version 1, 2 or 3.
Topology read_topology(const fs::path& xml);

}  // namespace cnnbench
