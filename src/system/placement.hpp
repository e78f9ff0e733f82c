#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/device.hpp"
#include "system/topology.hpp"

namespace cnnbench {

/// A topology with the CPU time that this process may spend on it.
struct Machine {
  Topology topology;
  std::optional<double> quota{};    ///< in cores
  int gpus = 0;                     ///< that this job may use
  Vendor vendor = Vendor::kNvidia;  ///< of those

  /// Whole cores only: a thread more than the quota pays for would stall all the others.
  int usable_cores() const;
};

/// On this node. Where Slurm does not bind a job, its mask holds more than that.
std::int64_t granted_cores();

Machine this_machine();
/// The same without a question to Slurm, which thousands of ranks would swamp.
Machine this_machine(std::int64_t most_cores);
/// Those of the Slurm job, or else 1.
int granted_nodes();

/// The GPUs that the drivers or hwloc show, whatever Slurm says that it has granted.
int count_cards(const Topology& topology, const fs::path& root = system_root());

/// That of the drivers, or else of hwloc's GPUs, or else of the variables that choose GPUs.
Vendor gpu_vendor(const Topology& topology, const fs::path& root = system_root());

/// Of the GPUs at these positions among the visible ones. That of an unknown GPU is empty.
std::vector<std::string> bus_ids_of(const Machine& machine, const std::vector<int>& positions);

/// One of `parts` equal runs of neighbouring cores.
Machine part_of(Machine machine, int part, int parts);

/// The cores for one of a node's GPUs: a part of those local to it, which it shares with the other
/// GPUs there. An unknown GPU has an empty `bus_ids` entry.
Machine part_near(Machine machine, const std::vector<std::string>& bus_ids, int gpu,
                  const fs::path& root = system_root());

/// Fills in what was not given, whether or not the machine can serve the result.
ThreadRequest complete(ThreadRequest request, const Machine& machine);

struct Placement {
  std::vector<std::vector<int>> pools;  ///< for each pool, the CPU of each thread
  std::vector<std::string> warnings;
};

/// One thread on each physical core, powerful cores first, and each pool on neighbouring cores.
/// Throws `UnavailableError` if there are too few.
Placement place(const ThreadRequest& request, const Machine& machine);

/// Those of `cpus` that are on each NUMA node, in their order. A node with none is left out.
std::vector<std::vector<int>> group_by_numa_node(const std::vector<int>& cpus,
                                                 const Topology& topology);

/// A CPU for each reader of images, for each of `parts` devices in turn. Each part takes a run of
/// `cores`, and leaves `reserved` of them if it can. `readers` is 0 for one on each of the rest.
std::vector<int> place_readers(const std::vector<int>& cores, int parts, int reserved, int readers);

/// Those of `cpus` that are local to a PCI device; all of them if none is.
std::vector<int> nearest_cpus(const std::string& bus_id, const std::vector<int>& cpus,
                              const fs::path& root = "/");

/// Such as `0-3,8`.
std::string format_cpus(std::vector<int> cpus);
std::vector<int> parse_cpus(const std::string& list);

}  // namespace cnnbench
