#pragma once

#include "results/folder/results.hpp"

namespace cnnbench {

/// Gives results from several sources one order, unique names, and each a place of its own in the
/// table. Where two would share one, what tells them apart becomes a column.
void arrange(std::vector<Result>& results);

struct Merged {
  std::vector<Result> results;
  std::vector<std::string> replaced;  ///< a sentence for each verdict that gave way
};

/// Copies the cells of `folders` into `out`, and writes its tables. A cell that is `ok` in one
/// folder replaces the same cell that is not in another.
Merged merge_folders(const std::vector<fs::path>& folders, const fs::path& out,
                     IfDamaged damaged = IfDamaged::kRefuse);

}  // namespace cnnbench
