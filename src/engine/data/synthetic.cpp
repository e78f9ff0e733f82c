#include "engine/data/synthetic.hpp"

#include <cmath>

#include "base/random.hpp"

namespace cnnbench {
namespace {

/// `centre + spread * u`, with `u` from the seed's own copy of a random stream.
std::vector<float> random_values(std::int64_t count, int seed, int stream, double centre,
                                 double spread, std::int64_t first = 0) {
  const std::uint64_t base = split_mix(seed) - split_mix(0) + static_cast<std::uint64_t>(stream);
  std::vector<float> values(count);
  for (std::int64_t i = 0; i < count; ++i) {
    values[i] = static_cast<float>(centre + spread * uniform(base, first + i));
  }
  return values;
}

}  // namespace

Batch synthetic_batch(const Graph& graph, int batch_size, int seed, std::int64_t first) {
  const std::int64_t size = graph.image().size();
  Batch batch{random_values(size * batch_size, seed, 0, 0, 1, size * first), {}};
  for (std::int64_t image = first; image < first + batch_size; ++image) {
    batch.labels.push_back(static_cast<int>((37 * image + 1) % graph.classes()));
  }
  return batch;
}

std::vector<float> initial_values(const Graph& graph, const Parameter& parameter, int seed) {
  const int stream = 2 * parameter.node;
  switch (parameter.role) {
    case Role::kWeights: {
      const double fan_in =
          static_cast<double>(parameter.size) / graph.nodes[parameter.node].output.channels;
      return random_values(parameter.size, seed, stream, 0, std::sqrt(6 / fan_in));
    }
    case Role::kScale:
      return random_values(parameter.size, seed, stream, 0.25, 0.05);
    case Role::kBias:
      return random_values(parameter.size, seed, stream + 1, 0, 0.1);
    case Role::kRunningMean:
    case Role::kRunningVariance:
      break;
  }
  return std::vector<float>(parameter.size, parameter.role == Role::kRunningVariance ? 1 : 0);
}

}  // namespace cnnbench
