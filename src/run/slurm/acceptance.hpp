#pragma once

#include "results/folder/sheet.hpp"
#include "results/probes/findings.hpp"
#include "run/matrix/cluster_keys.hpp"
#include "schema/health.hpp"
#include "schema/node_verdict.hpp"
#include "schema/result.hpp"

namespace cnnbench {

struct NodeSize {
  int cores = 0;
  int granted_gpus = 0;
  int present_gpus = 0;
};

/// A node's latest attempt at the matrix.
struct NodeRecord {
  std::string name;
  std::string excuse{};  ///< why it has no results
  NodeSize size{};
  std::vector<Result> results{};
  std::optional<HealthReport> health{};
  std::vector<ProbeFault> link_faults{};  ///< from the latest test of the fabric that it was in
  bool links_untested = false;            ///< though the test has a job for them
};

/// A sentence for each expectation that a node misses.
std::vector<std::string> missed_expectations(const NodeSize& size,
                                             const std::vector<Result>& results,
                                             const Expectations& expect);

/// A node is behind only if its best run is, so every failure has been seen twice.
std::vector<NodeVerdict> judge_nodes(const std::vector<NodeRecord>& nodes,
                                     const Expectations& expect);

/// A row for each node, with its verdict and the reason.
Sheet nodes_sheet(const std::vector<NodeVerdict>& verdicts);
/// `nodes.csv`: the same, and then the rate, the peers' rate and the threshold of each cell.
Sheet nodes_sheet_with_rates(const std::vector<NodeVerdict>& verdicts);

}  // namespace cnnbench
