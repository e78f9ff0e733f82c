#include "engine/plan/plan.hpp"

#include <algorithm>

#include "base/units.hpp"
#include "engine/plan/passes.hpp"

namespace cnnbench {
namespace {

std::vector<int> present(std::vector<int> buffers) {
  std::erase(buffers, kNoBuffer);
  return buffers;
}

void narrow_stem(Plan& plan) {
  const auto needs_whole_packs = [&](const Call& call) {
    const bool reads = std::ranges::count(call.inputs, plan.images) > 0;
    const bool writes = plan.image_gradient != kNoBuffer && call.output == plan.image_gradient;
    const Op layer = plan.graph.nodes[call.node].op;
    return (reads || writes) && layer != Op::kConv && layer != Op::kDense &&
           call.kind != Kind::kUnfold;
  };
  if (std::ranges::any_of(plan.calls, needs_whole_packs)) return;
  for (const int id : present({plan.images, plan.image_gradient}))
    plan.buffers[id].stored_channels =
        round_up(plan.shape(id).channels, plan.options.stem_multiple);
}

}  // namespace

std::vector<int> Call::reads() const {
  std::vector<int> buffers = inputs;
  buffers.push_back(saved_input);
  buffers.push_back(saved_output);
  return present(buffers);
}

std::vector<int> Call::writes() const { return present({output, side}); }

int Plan::add_buffer(const Shape& shape) {
  buffers.push_back(
      {shape, options.element_bytes, round_up(shape.channels, options.channel_multiple)});
  return static_cast<int>(buffers.size()) - 1;
}

bool Plan::persists(int buffer) const {
  return buffer == images || (options.inspect && (buffer == logits || buffer == image_gradient));
}

int Plan::parameter(int node, Role role) const {
  auto found = std::partition_point(parameters.begin(), parameters.end(),
                                    [&](const Parameter& other) { return other.node < node; });
  for (; found != parameters.end() && found->node == node; ++found) {
    if (found->role == role) return static_cast<int>(found - parameters.begin());
  }
  return -1;
}

const Call& Plan::linear_call(int node) const {
  for (const Call& call : calls) {
    if (call.kind == Kind::kLinear && call.node == node) return call;
  }
  throw Error("{}: node {} has no weights", graph.name, node);
}

Plan make_plan(const Graph& graph, const Recipe& recipe, const PlanOptions& options) {
  Plan plan{graph, recipe, options, parameters_of(graph)};
  add_forward(plan);
  if (recipe.training()) add_backward(plan);
  if (recipe.training() && options.fuse && options.recompute) recompute_norms(plan);
  narrow_stem(plan);
  schedule(plan);
  assign_memory(plan);
  return plan;
}

}  // namespace cnnbench
