#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/placement.hpp"
#include "protocol/job.hpp"

namespace cnnbench {

struct DeviceChoice {
  Device device = Device::kCpu;
  ThreadRequest threads{};
  int gpus = 0;
  std::vector<int> gpu_ids{};
  std::string label{};
  int position = 0;  ///< among the matrix's devices

  /// The cores that get a thread, or the GPUs.
  int count() const {
    return device == Device::kGpu ? gpus : threads.intra_threads * threads.inter_threads;
  }
};

/// The software that runs a cell.
struct Toolchain {
  std::string name = "native";
  std::optional<Kernels> kernels{};
  std::vector<std::pair<std::string, std::string>> env{};
  std::string worker{};
  int position = 0;  ///< among the matrix's toolchains
};

/// One combination of a matrix's values.
struct Cell {
  std::string system{};
  std::string model{};
  Recipe recipe{};
  int num_batches = 100;
  int num_warmup_batches = 5;
  int repeats = 1;
  double timeout_seconds = 0;  ///< 0 for none
  double watchdog_seconds = 600;
  DeviceChoice device{};
  Toolchain toolchain{};

  /// The keys, other than the model, to which the matrix gives several values; with this cell's.
  std::vector<std::pair<std::string, std::string>> swept{};
  std::string name{};  ///< of its folder; unique in the matrix
  int position = 0;
};

}  // namespace cnnbench
