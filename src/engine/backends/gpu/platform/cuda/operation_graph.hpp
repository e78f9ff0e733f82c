#pragma once

#include "engine/backends/gpu/platform/algorithms.hpp"
#include "engine/backends/gpu/platform/cuda/descriptor.hpp"

namespace cnnbench::gpu {

/// In the order of memory: images (or filters), height, width, channels.
using Dimensions = std::array<std::int64_t, 4>;

/// Describes a fusion in cuDNN's graph API.
class OperationGraph {
 public:
  Descriptor tensor(Slot slot, Dimensions dimensions, cudnnDataType_t type);
  /// A value that passes between operations and never reaches memory.
  Descriptor passing(Dimensions dimensions, cudnnDataType_t type);
  Descriptor constant(Slot slot, float value);

  /// `settings` must name all that tells this operation from another on the same tensors.
  void add(Descriptor operation, std::string_view settings);
  void add_pointwise(cudnnPointwiseMode_t mode, const std::vector<Descriptor>& inputs,
                     const Descriptor& output);

  Fusion fusion() const { return {key_, largest_tensor_, std::make_shared<OperationGraph>(*this)}; }
  const std::vector<Descriptor>& operations() const { return operations_; }

  void execute(const Descriptor& plan, const Bindings& bindings, cudnnHandle_t cudnn,
               Address workspace) const;

 private:
  Descriptor describe(Slot slot, Dimensions dimensions, cudnnDataType_t type);

  std::string key_;
  std::vector<Descriptor> operations_;
  std::vector<Slot> slots_;
  std::map<Slot, float> constants_;
  std::int64_t next_virtual_ = static_cast<std::int64_t>(Slot::kFirstVirtual);
  std::int64_t largest_tensor_ = 0;
};

}  // namespace cnnbench::gpu
