#include "engine/plan/cost.hpp"

namespace cnnbench {
namespace {

bool is_linear(Kind kind) {
  return kind == Kind::kLinear || kind == Kind::kLinearInputGradient ||
         kind == Kind::kLinearWeightGradient;
}

}  // namespace

double flops(const Plan& plan, const Operation& operation) {
  if (!is_linear(operation.kind)) return 0;
  const auto macs = forward_macs(plan.graph, plan.graph.nodes[operation.node]);
  return 2.0 * static_cast<double>(macs) * plan.recipe.batch_size;
}

double flops_per_image(const Graph& graph, Mode mode) {
  const Plan plan = make_plan(graph, {.batch_size = 1, .mode = mode}, {});
  double total = 0;
  for (const Operation& operation : plan.operations) total += flops(plan, operation);
  return total;
}

double bytes_moved(const Plan& plan, const Operation& operation) {
  constexpr std::int64_t kParameterBytes = sizeof(float);
  std::int64_t bytes = 0;
  for (const int buffer : operation.reads()) bytes += plan.bytes(buffer);
  for (const int buffer : operation.writes()) bytes += plan.bytes(buffer);
  if (is_linear(operation.kind)) {
    bytes += kParameterBytes * plan.parameters[plan.parameter(operation.node, Role::kWeights)].size;
  } else if (operation.kind == Kind::kUpdate) {
    const int passes = 3 + 2 * state_count(plan.recipe.optimizer);
    bytes += passes * kParameterBytes * count_trainable(plan.graph);
  }
  return static_cast<double>(bytes);
}

}  // namespace cnnbench
