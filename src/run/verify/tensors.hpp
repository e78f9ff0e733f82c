#pragma once

#include <optional>

#include "engine/graph/graph.hpp"
#include "schema/recipe.hpp"
#include "worker/protocol/deviation.hpp"

// The limits on whole tensors. They depend on the precision alone (docs/verify.md).
namespace cnnbench {

double limit_of(Deviation::What what, Precision precision);

/// A tensor that is beyond its limit.
struct Fault {
  int node = 0;
  std::string reason;
};

/// The first in the order of the step, since those after it may only inherit its error.
std::optional<Fault> first_fault(const std::vector<Deviation>& deviations, const Graph& graph,
                                 Precision precision);

/// Such as `node 5 (conv)`. The number is its position in `cnnbench models MODEL --graph`.
std::string layer_name(const Graph& graph, int node);

}  // namespace cnnbench
