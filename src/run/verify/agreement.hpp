#pragma once

#include "engine/graph/graph.hpp"
#include "run/verify/expected.hpp"
#include "schema/recipe.hpp"

namespace cnnbench {

/// How far a step is from the expected one. A norm's error is `|got - want| / (want + 1e-4)`. Where
/// the true gradient is zero, as for a shift before a batch norm, the median norm is the divisor.
struct Errors {
  double loss = 0;
  double median_norm = 0;
  double worst_norm = 0;
  std::size_t worst = 0;  ///< the position of that norm

  /// False for NaN.
  bool within(const Errors& limits) const {
    return loss <= limits.loss && median_norm <= limits.median_norm &&
           worst_norm <= limits.worst_norm;
  }
};

/// Infinite if a norm is missing or not finite.
Errors errors_of(const StepValues& got, const StepValues& wanted);

/// For a step that is held to one which took its own way through the ReLUs, as the tables did.
Errors tolerance(const Graph& graph, Precision precision);

}  // namespace cnnbench
