#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/toolchain.hpp"
#include "machine/placement.hpp"
#include "schema/job.hpp"

namespace cnnbench {

constexpr int kLargestBatch = 0;  ///< `batch_size: max`, until the search has settled it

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

  int ranks() const { return nodes * (device == Device::kGpu ? gpus : ranks_per_node); }
  /// The cores that get a thread, or the GPUs, on all nodes.
  int count() const {
    return ranks() * (device == Device::kGpu ? 1 : threads.intra_threads * threads.inter_threads);
  }
};

/// One combination of a matrix's values.
struct Cell {
  std::string system{};
  std::string model{};
  fs::path graph_file{};  ///< of a model that is not in the catalogue
  int image_size = 0;     ///< 0 for the model's own
  int num_classes = 0;
  std::string data{};           ///< as the user wrote it, since its variables may differ by node
  int readers = 0;              ///< for each rank; 0 for one on each core that is free
  double duration_seconds = 0;  ///< of a burn-in
  Recipe recipe{};
  int num_batches = 100;
  int num_warmup_batches = 5;
  int repeats = 1;
  VariableUpdate variable_update = VariableUpdate::kReplicated;
  double timeout_seconds = 0;  ///< 0 for none
  double watchdog_seconds = 600;
  double auto_limit_seconds = 300;
  DeviceChoice device{};
  Toolchain toolchain{};
  /// The keys, other than the model, to which the matrix gives several values; with this cell's.
  std::vector<std::pair<std::string, std::string>> swept{};
  std::string name{};  ///< of its folder; unique in the matrix
  int position = 0;
};

/// Such cells are neighbours in a matrix, and are run in turn on one allocation.
inline bool differ_only_by_toolchain(const Cell& a, const Cell& b) {
  return a.model == b.model && a.swept == b.swept && a.device.position == b.device.position;
}

}  // namespace cnnbench
