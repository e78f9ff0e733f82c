#pragma once

#include <map>
#include <vector>

#include "base/files.hpp"
#include "schema/result.hpp"

namespace cnnbench {

/// An `incomplete` result, marked `lost`, for each cell that has no result to read, so that it
/// still counts. The folder's `results.csv` says what it was. `reasons` has such cells by name; one
/// whose whole folder is gone is found in the table.
std::vector<Result> lost_results(const fs::path& folder, const std::vector<Result>& whole,
                                 std::map<std::string, std::string> reasons);

}  // namespace cnnbench
