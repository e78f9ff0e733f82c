#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/record.hpp"

namespace cnnbench {

enum class Device { kCpu, kGpu };

inline Names names_of(Device) { return {"device", {"cpu", "gpu"}}; }

/// Zero means not given.
struct ThreadRequest {
  int cores = 0;
  int intra_threads = 0;
  int inter_threads = 0;

  CNNBENCH_RECORD(cores, intra_threads, inter_threads)

  bool operator==(const ThreadRequest&) const = default;
};

/// Options of `sbatch`, without their dashes. An empty value is a switch, and `false` drops one.
using SlurmOptions = std::map<std::string, std::string>;

/// Service units for an hour of one core or one GPU.
struct ServiceRates {
  double core = 0;
  double gpu = 0;
};

struct DeviceChoice {
  Device device = Device::kCpu;
  ThreadRequest threads{};  ///< of one rank
  int gpus = 0;             ///< on one node
  std::vector<int> gpu_ids{};
  bool hybrid = false;  ///< the cores that GPUs leave spare train too
  int nodes = 1;
  int ranks_per_node = 1;  ///< of a CPU; each GPU is a rank
  std::string label{};
  int position = 0;       ///< among the matrix's devices
  int entry = 0;          ///< the item of `devices` that it comes from, from 1
  ThreadRequest asked{};  ///< for a node, as the matrix gave it
  SlurmOptions slurm{};
  std::optional<ServiceRates> rates{};

  CNNBENCH_RECORD(device, threads, gpus, gpu_ids, nodes, ranks_per_node)

  int ranks_on_node() const { return device == Device::kGpu ? gpus : ranks_per_node; }
  int ranks() const { return nodes * ranks_on_node(); }
  /// The positions of a node's GPUs among the visible ones.
  std::vector<int> gpu_positions() const {
    std::vector<int> positions = gpu_ids;
    for (int id = 0; device == Device::kGpu && std::ssize(positions) < gpus; ++id)
      positions.push_back(id);
    return positions;
  }

  /// The cores that get a thread, or the GPUs, on all nodes.
  int count() const {
    return ranks() * (device == Device::kGpu ? 1 : threads.intra_threads * threads.inter_threads);
  }
};

}  // namespace cnnbench
