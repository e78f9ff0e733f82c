#pragma once

#include "results/compare/pairs.hpp"

namespace cnnbench {

/// `ci_low` and `ci_high`, which are null if it has no interval.
Json interval_json(const Estimate& estimate);

std::string comparison_text(const Comparison& comparison);
Json comparison_json(const Comparison& comparison);

}  // namespace cnnbench
