#pragma once

#include "results/folder/tables.hpp"
#include "results/page/document.hpp"
#include "schema/result.hpp"

namespace cnnbench::page {

/// A cell's rates, by day.
struct History {
  std::string name;
  std::vector<std::pair<std::string, double>> rates{};
};

struct System {
  std::string name;
  std::vector<Result> results{};  ///< of each cell's last good day
  std::vector<Result> other_days{};
  std::vector<History> histories{};
};

/// Findings, as far as the intervals support them.
std::vector<std::string> summarise(const System& system);

std::vector<Chart> charts_of(const System& system);
std::vector<Chart> probe_charts_of(const System& system);

}  // namespace cnnbench::page
