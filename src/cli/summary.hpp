#pragma once

#include <iostream>

#include "base/files.hpp"
#include "results/folder/tables.hpp"
#include "results/folder/training_times.hpp"

namespace cnnbench {

/// Prints the table, any times to train and diagnoses, `more`, the warnings and a count. Returns
/// whether every cell is `ok`.
inline bool print_summary(const std::vector<Result>& results, const fs::path& folder,
                          const std::string& more = "") {
  const auto ok = std::ranges::count_if(results, &Result::ok);
  const std::string rest = training_times_text(results) + diagnoses_text(results) + more;
  std::cout << to_text(report_sheet(results)) << (rest.empty() ? "" : "\n") << rest << std::flush;
  std::cerr << warnings_text(results)
            << fmt::format("{} of {} cells are ok. Results are in {}\n", ok, results.size(),
                           folder.string());
  return ok == std::ssize(results);
}

}  // namespace cnnbench
