#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "graph/parameters.hpp"

// Made-up images and initial weights. Seed 0 gives those of the reference step (docs/method.md).
namespace cnnbench {

struct Batch {
  std::vector<float> images;  ///< ordered image, height, width, channel
  std::vector<int> labels;
};

/// Ranks take the batches of one endless sequence of images in turn.
Batch synthetic_batch(const Graph& graph, int batch_size, int seed, int rank = 0);

std::vector<float> initial_values(const Graph& graph, const Parameter& parameter, int seed);

}  // namespace cnnbench
