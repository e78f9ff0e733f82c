#pragma once

#include <iostream>

#include "results/folder/results.hpp"
#include "run/slurm/submission.hpp"

namespace cnnbench {

/// A folder of results, or those inside a folder of them. It names any that is still empty.
inline std::vector<fs::path> run_folders_in(const fs::path& path) {
  std::vector<fs::path> folders = find_result_folders({path});
  std::erase_if(folders, [&](const fs::path& folder) {
    if (!read_outlines(folder, IfDamaged::kRefuse).empty()) return false;
    if (folder != path) std::cerr << fmt::format("{} has no results yet\n", folder.string());
    return true;
  });
  if (folders.empty() && Submission::exists(path))
    throw InputError(
        "{0} has no results yet; `cnnbench status {0}` shows its jobs, and joins what they have "
        "left",
        path.string());
  if (folders.empty()) require_results(path);
  return folders;
}

}  // namespace cnnbench
