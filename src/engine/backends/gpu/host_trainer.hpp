#pragma once

#include <span>

#include "engine/backends/gpu/storage.hpp"

namespace cnnbench::cuda {

/// A trainer on the host that takes a share of the batch, and leaves the update to the GPUs.
struct Guest {
  std::span<float> parameters;  ///< two flat arrays in one order
  std::span<const float> gradients;
  /// For each value of a parameter, in the graph's order, its position in those arrays.
  std::function<std::vector<int>(int id)> positions;
  double share = 0;            ///< of the whole batch; its gradients are means over its own images
  std::function<void()> wait;  ///< for its gradients
};

/// Moves values between a guest's order and one GPU's.
class GuestLink {
 public:
  GuestLink(const Storage& storage, const Queue& queue, Guest guest);

  /// Waits for the guest, and adds its gradients to the GPU's.
  void add_gradients() const;
  void export_parameters() const;

 private:
  Foreign foreign() const { return {values_.address(), positions_.address()}; }

  const Storage& storage_;
  const Queue& queue_;
  Guest guest_;
  Memory values_;
  Memory positions_;
};

}  // namespace cnnbench::cuda
