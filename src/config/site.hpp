#pragma once

#include "config/cell.hpp"
#include "config/yaml.hpp"

// The keys of a matrix that are about the cluster.
namespace cnnbench {

/// What `submit --each-node` demands of every node.
struct Expectations {
  int cores = 0;
  int gpus = 0;
  std::map<std::string, double> min_images_per_second{};
};

/// Adds the options under a `slurm` key to `options`.
void read_slurm(const Yaml& slurm, SlurmOptions& options, std::optional<ServiceRates>& rates);

Expectations read_expectations(const Yaml& expect);

}  // namespace cnnbench
