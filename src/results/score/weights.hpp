#pragma once

#include <map>

#include "base/files.hpp"
#include "base/yaml.hpp"

namespace cnnbench {

/// How much each model counts in a score.
class Weights {
 public:
  /// All the same.
  Weights() = default;
  /// From pairs of a model and a number.
  explicit Weights(const Yaml& map);

  /// For each of these models; they add up to 1. Throws unless the weights name exactly these.
  std::map<std::string, double> shares(const std::vector<std::string>& models) const;

 private:
  std::optional<Yaml> map_;
};

/// From YAML, JSON, or a table with the columns `model` and `weight`.
Weights read_weights(const fs::path& file);

}  // namespace cnnbench
