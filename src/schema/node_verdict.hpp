#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cnnbench {

/// What an acceptance test measured of one cell on one node, and what it held that to.
struct NodeRate {
  std::string cell;
  std::string unit;
  std::optional<double> rate{};       ///< of its best repeat
  std::optional<double> peers{};      ///< the median among like nodes
  std::optional<double> threshold{};  ///< the least that passes, by its peers and by `expect`
};

struct NodeVerdict {
  std::string name;
  std::string verdict;  ///< `pass`, `fail` or `not run`
  std::string reason{};
  std::optional<double> lowest_ratio{};  ///< to its peers
  std::set<std::string> causes{};        ///< the probes and health checks that find fault with it
  std::vector<NodeRate> rates{};
};

}  // namespace cnnbench
