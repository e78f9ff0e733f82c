#pragma once

#include <span>

namespace cnnbench {

/// The rule of `num_batches: auto`: the 95% interval is within 1%, or the steps have taken
/// `limit_seconds`.
bool has_enough_steps(std::span<const double> step_seconds, double limit_seconds);

}  // namespace cnnbench
