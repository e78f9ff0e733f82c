#pragma once

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "config/site.hpp"
#include "report/sheet.hpp"

namespace cnnbench {

/// A node's latest attempt at the matrix.
struct NodeRecord {
  std::string name;
  std::string excuse{};  ///< why it has no results
  Json machine{};        ///< as `cnnbench node` saw it
  std::vector<Json> results{};
};

struct NodeVerdict {
  std::string name;
  std::string verdict;  ///< `pass`, `fail` or `not run`
  std::string reason{};
  std::optional<double> lowest_ratio{};  ///< to its peers
};

/// A node is behind only if its best run is, so every failure has been seen twice.
std::vector<NodeVerdict> judge_nodes(const std::vector<NodeRecord>& nodes,
                                     const Expectations& expect);

/// `nodes.csv`
Sheet nodes_sheet(const std::vector<NodeVerdict>& verdicts);

}  // namespace cnnbench
