#pragma once

#include "results/folder/results.hpp"

namespace cnnbench {

/// Gives results from several sources one order, unique names, and each a place of its own in the
/// table. Where two would share one, what tells them apart becomes a column.
void arrange(std::vector<Result>& results);

struct Merged {
  std::vector<Result> results{};
  std::vector<fs::path> sources{};      ///< the folder of each result's cell
  std::vector<std::string> replaced{};  ///< a sentence for each verdict that gave way
};

/// The cells of `folders` as one table. A cell that is `ok` in one folder replaces the same cell
/// that is not in another.
Merged read_merged(const std::vector<fs::path>& folders, IfDamaged damaged = IfDamaged::kRefuse);

/// Copies those cells into `out`, and writes its tables.
Merged merge_folders(const std::vector<fs::path>& folders, const fs::path& out,
                     IfDamaged damaged = IfDamaged::kRefuse);

}  // namespace cnnbench
