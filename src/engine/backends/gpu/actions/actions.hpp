#pragma once

#include "engine/backends/gpu/algorithm_finder.hpp"
#include "engine/backends/gpu/storage.hpp"
#include "engine/backends/gpu/tuner.hpp"

// Turns each operation of a plan into an action.
namespace cnnbench::gpu {

struct ActionContext {
  const Storage& storage;
  AlgorithmFinder algorithms;
  Tuner tuner;
  double global_batch;
  Shard shard;

  const Plan& plan() const { return storage.plan(); }
  /// The operation that `call` is the gradient of, or `call` itself.
  const Call& forward_of(const Call& call) const;
};

/// Our own kernels, where `kernels: library` wanted cuDNN's and it has none.
inline std::string no_algorithm() { return fmt::format("own, for want of a {} engine", kDnn.name); }

Action make_action(ActionContext& context, const Call& call);

Action linear_action(ActionContext& context, const Call& call);
Action norm_action(ActionContext& context, const Call& call);
Action pooling_action(ActionContext& context, const Call& call);
/// Squeeze-and-excite, layer scale and stochastic depth, either way.
Action scaling_action(const Storage& storage, const Call& call);
Action layer_norm_action(const Storage& storage, const Call& call);

}  // namespace cnnbench::gpu
