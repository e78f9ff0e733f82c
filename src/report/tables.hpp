#pragma once

#include <vector>

#include "base/json.hpp"
#include "report/sheet.hpp"

// Both tables are derived from the cells' `result.json` documents, given in matrix order.
namespace cnnbench {

/// `results.csv`: one row for each cell.
Sheet results_sheet(const std::vector<Json>& results);

/// `table.csv`: one row for each model, and a column for each device, metric and toolchain.
Sheet report_sheet(const std::vector<Json>& results);

}  // namespace cnnbench
