#pragma once

#include <span>

#include "engine/backends/gpu/storage.hpp"

namespace cnnbench::gpu {

/// A trainer on the host that takes a share of the batch, and leaves the update to the GPUs.
struct HostTrainer {
  std::span<float> parameters;  ///< two flat arrays in one order
  std::span<const float> gradients;
  /// For each value of a parameter, in the graph's order, its position in those arrays.
  std::function<std::vector<int>(int id)> positions;
  double share = 0;            ///< of the whole batch; its gradients are means over its own images
  std::function<void()> wait;  ///< for its gradients
};

/// Moves values between the host's order and one GPU's.
class HostTrainerLink {
 public:
  HostTrainerLink(const Storage& storage, const Queue& queue, HostTrainer host);

  /// Waits for the host, and adds its gradients to the GPU's.
  void add_gradients() const;
  void export_parameters() const;

 private:
  HostValues host_values() const { return {values_.address(), positions_.address()}; }

  const Storage& storage_;
  const Queue& queue_;
  HostTrainer host_;
  Memory values_;
  Memory positions_;
};

}  // namespace cnnbench::gpu
