#pragma once

#include "engine/backends/gpu/platform/cuda/operation_graph.hpp"

namespace cnnbench::gpu {

struct Algorithm {
  std::string name;  ///< its number and its knobs
  Descriptor plan;
  std::int64_t workspace_bytes = 0;
};

/// Finds cuDNN's algorithms for fusions, and remembers them.
class AlgorithmFinder {
 public:
  AlgorithmFinder(const Queue& queue, Precision precision, std::int64_t workspace_budget,
                  bool repeatable = false)
      : queue_(queue),
        precision_(precision),
        workspace_budget_(workspace_budget),
        repeatable_(repeatable) {}

  /// Up to `most`, best first by cuDNN's own guess. None computes below the precision, or needs
  /// more than the budget.
  const std::vector<Algorithm>& find(const Fusion& fusion, std::size_t most);

  /// The same, bound to addresses.
  std::vector<Action> actions(const Fusion& fusion, const Bindings& bindings, std::size_t most);

 private:
  std::vector<Algorithm> search(const Fusion& fusion, std::size_t most) const;
  bool is_exact_enough(const Descriptor& engine) const;

  const Queue& queue_;
  Precision precision_;
  std::int64_t workspace_budget_;
  bool repeatable_;  ///< no algorithm may add in an order that varies
  std::map<std::string, std::vector<Algorithm>> known_;
};

}  // namespace cnnbench::gpu
