#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/yaml.hpp"
#include "schema/cell.hpp"

namespace cnnbench {

/// Picks cells by their values, for `exclude` and `--only`. A cell matches if, for every key
/// given, it has one of that key's values.
class Filter {
 public:
  /// `cells` are those of the matrix. A toolchain or label that none of them has is an error.
  void add(const Yaml& key, const Yaml& values, const std::vector<Cell>& cells);

  bool matches(const Cell& cell) const;

 private:
  struct Condition {
    std::function<std::string(const Cell&)> show;
    std::set<std::string> values;
  };

  std::map<std::string, Condition> conditions_;
};

}  // namespace cnnbench
