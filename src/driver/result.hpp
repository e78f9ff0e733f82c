#pragma once

#include <vector>

#include "config/cell.hpp"
#include "protocol/run.hpp"

namespace cnnbench {

constexpr int kFormatVersion = 1;

/// A cell's `result.json` (docs/results.md), from the runs that it has had so far.
Json make_result(const Cell& cell, const Machine& machine, const std::vector<Run>& runs);

/// Such as `ok, 5.20 images/second (95%: 5.10 to 5.31)`.
std::string describe_result(const Json& result);

}  // namespace cnnbench
