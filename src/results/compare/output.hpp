#pragma once

#include "results/compare/pairs.hpp"

namespace cnnbench {

std::string comparison_text(const Comparison& comparison);
Json comparison_json(const Comparison& comparison);

}  // namespace cnnbench
