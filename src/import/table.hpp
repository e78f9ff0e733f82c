#pragma once

#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

namespace cnnbench {

/// The fields that a table gives of each result, under the names of `results.csv`. Empty if no row
/// looks like the headings of a table of results.
std::vector<Json> read_table(const fs::path& path);

}  // namespace cnnbench
