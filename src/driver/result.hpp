#pragma once

#include <vector>

#include "config/cell.hpp"
#include "protocol/run.hpp"

namespace cnnbench {

constexpr int kFormatVersion = 1;

/// A cell's `result.json` (docs/results.md), from the runs that it has had so far.
Json make_result(const Cell& cell, const Machine& machine, const std::vector<Run>& runs);

/// For an `ok` result. The work is that of direct convolution, whatever the engine really does.
void add_percent_of_peak(const Cell& cell, double peak_flops_per_second, Json& result);

/// Such as `ok, 5.20 images/second (95%: 5.10 to 5.31)`.
std::string describe_result(const Json& result);

}  // namespace cnnbench
