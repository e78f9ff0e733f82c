#pragma once

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "site/document.hpp"

namespace cnnbench::site {

struct System {
  std::string name;
  std::vector<Json> results{};  ///< the latest of each cell
  /// For cells measured on several dates: the rate by date.
  std::map<std::string, std::map<std::string, double>> history{};
};

/// Findings, as far as the intervals support them.
std::vector<std::string> summarise(const System& system);

std::vector<Chart> charts_of(const System& system);

/// The model and its swept values.
std::string row_name(const Json& result);

}  // namespace cnnbench::site
