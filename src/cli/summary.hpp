#pragma once

#include <iostream>

#include "base/files.hpp"
#include "results/folder/tables.hpp"

namespace cnnbench {

/// Prints the table, then `more`, the warnings and a count. Returns whether every cell is `ok`.
inline bool print_summary(const std::vector<Result>& results, const fs::path& folder,
                          const std::string& more = "") {
  const auto ok = std::ranges::count_if(results, &Result::ok);
  std::cout << to_text(report_sheet(results)) << (more.empty() ? "" : "\n") << more << std::flush;
  std::cerr << warnings_text(results)
            << fmt::format("{} of {} cells are ok. Results are in {}\n", ok, results.size(),
                           folder.string());
  return ok == std::ssize(results);
}

}  // namespace cnnbench
