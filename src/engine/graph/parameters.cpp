#include "engine/graph/parameters.hpp"

namespace cnnbench {

std::vector<Parameter> parameters_of(const Graph& graph) {
  std::vector<Parameter> parameters;
  for (int id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    const std::int64_t channels = node.output.channels;
    if (node.has_weights())
      parameters.push_back({id, Role::kWeights, channels * graph.fan_in(node)});
    if (node.scale) parameters.push_back({id, Role::kScale, channels});
    if (node.bias || node.normalises()) parameters.push_back({id, Role::kBias, channels});
    if (node.op != Op::kBatchNorm) continue;
    parameters.push_back({id, Role::kRunningMean, channels});
    parameters.push_back({id, Role::kRunningVariance, channels});
  }
  return parameters;
}

std::int64_t count_trainable(const Graph& graph) {
  std::int64_t count = 0;
  for (const Parameter& parameter : parameters_of(graph)) {
    if (parameter.trainable()) count += parameter.size;
  }
  return count;
}

}  // namespace cnnbench
