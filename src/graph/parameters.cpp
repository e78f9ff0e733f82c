#include "graph/parameters.hpp"

namespace cnnbench {

std::vector<Parameter> parameters_of(const Graph& graph) {
  std::vector<Parameter> parameters;
  for (int id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    const std::int64_t channels = node.output.channels;
    if (node.op == Op::kConv || node.op == Op::kDense) {
      const std::int64_t size = channels * node.window.taps() * graph.input_shape(node).channels;
      parameters.push_back({id, Role::kWeights, size});
      if (node.bias) parameters.push_back({id, Role::kBias, channels});
    } else if (node.op == Op::kBatchNorm) {
      if (node.scale) parameters.push_back({id, Role::kScale, channels});
      for (const Role role : {Role::kBias, Role::kRunningMean, Role::kRunningVariance}) {
        parameters.push_back({id, role, channels});
      }
    }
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
