#pragma once

#include <map>

#include "engine/backends/gpu/platform/cuda/descriptor.hpp"

namespace cnnbench::gpu {

/// What each tensor of a fusion is. Its address is bound by this name.
enum class Slot : std::int64_t {
  kX = 1,
  kY,
  kWeights,
  kBias,
  kScale,
  kResidual,
  kMask,
  kWinners,
  kMean,
  kInverseDeviation,
  kRunningMean,
  kRunningVariance,
  kNewRunningMean,
  kNewRunningVariance,
  kDx,
  kDy,
  kGated,
  kScaleGradient,
  kBiasGradient,
  kEpsilon,
  kAverageShare,
  kZero,
  kFirstVirtual
};

using Bindings = std::map<Slot, Address>;

/// In the order of memory: images (or filters), height, width, channels.
using Dimensions = std::array<std::int64_t, 4>;

/// A few operations for cuDNN to run as one.
class Fusion {
 public:
  Descriptor tensor(Slot slot, Dimensions dimensions, cudnnDataType_t type);
  /// A value that passes between operations and never reaches memory.
  Descriptor passing(Dimensions dimensions, cudnnDataType_t type);
  Descriptor constant(Slot slot, float value);

  /// `settings` must name all that tells this operation from another on the same tensors.
  void add(Descriptor operation, std::string_view settings);
  void add_pointwise(cudnnPointwiseMode_t mode, const std::vector<Descriptor>& inputs,
                     const Descriptor& output);

  /// Equal for fusions that can share an engine.
  const std::string& key() const { return key_; }
  const std::vector<Descriptor>& operations() const { return operations_; }
  std::int64_t largest_tensor() const { return largest_tensor_; }

  /// `bindings` may have slots that this fusion lacks.
  void execute(const Descriptor& plan, const Bindings& bindings, const Queue& queue) const;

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
