#pragma once

#include <vector>

#include "config/cell.hpp"
#include "driver/result_folder.hpp"

namespace cnnbench {

/// Runs every cell, one process at a time, and returns their results. The folder is complete and
/// valid after each. A stop signal leaves the rest `incomplete`.
std::vector<Json> run_campaign(const std::vector<Cell>& cells, const Machine& machine,
                               const ResultFolder& folder);

}  // namespace cnnbench
