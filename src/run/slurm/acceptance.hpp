#pragma once

#include <set>

#include "results/folder/sheet.hpp"
#include "results/probes/findings.hpp"
#include "run/matrix/cluster_keys.hpp"
#include "schema/health.hpp"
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

struct NodeVerdict {
  std::string name;
  std::string verdict;  ///< `pass`, `fail` or `not run`
  std::string reason{};
  std::optional<double> lowest_ratio{};  ///< to its peers
  std::set<std::string> causes{};        ///< the probes and health checks that find fault with it
};

/// A sentence for each expectation that a node misses.
std::vector<std::string> missed_expectations(const NodeSize& size,
                                             const std::vector<Result>& results,
                                             const Expectations& expect);

/// A node is behind only if its best run is, so every failure has been seen twice.
std::vector<NodeVerdict> judge_nodes(const std::vector<NodeRecord>& nodes,
                                     const Expectations& expect);

/// `nodes.csv`
Sheet nodes_sheet(const std::vector<NodeVerdict>& verdicts);

}  // namespace cnnbench
