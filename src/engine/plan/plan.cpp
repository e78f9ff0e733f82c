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
    return (reads || writes) && !call.is("conv") && !call.is("dense") && !call.is("unfold");
  };
  if (std::ranges::any_of(plan.calls, needs_whole_packs)) return;
  for (const int id : present({plan.images, plan.image_gradient}))
    plan.buffers[id].stored_channels =
        round_up(plan.shape(id).channels, plan.options.stem_multiple);
}

}  // namespace

std::string Call::kind() const {
  if (is_gradient() && op->gradient_kind != nullptr) return op->gradient_kind;
  return op->kind + suffix_of(pass);
}

std::vector<int> Call::reads() const {
  std::vector<int> buffers = inputs;
  buffers.insert(buffers.end(), {saved_input, saved_output, saved_side, addend});
  return present(buffers);
}

std::vector<int> Call::writes() const { return present({output, side}); }

int Plan::add_buffer(TensorType type) {
  const std::map<ElementType, int> sizes{{ElementType::kFloat, options.element_bytes},
                                         {ElementType::kFloat32, 4},
                                         {ElementType::kInt32, 4},
                                         {ElementType::kInt8, 1}};
  const bool packed = type.element == ElementType::kFloat || type.element == ElementType::kInt8;
  buffers.push_back({type, sizes.at(type.element),
                     round_up(type.channels, packed ? options.channel_multiple : 1)});
  return static_cast<int>(buffers.size()) - 1;
}

int Plan::append(Call call, const TensorType& output) {
  call.output = add_buffer(output);
  return calls.emplace_back(std::move(call)).output;
}

bool Plan::persists(int buffer) const {
  if (buffer == logits && recipe.accuracy_every > 0) return true;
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
    if (call.node == node && call.is_linear()) return call;
  }
  throw Error("{}: node {} has no weights", graph.name, node);
}

Plan make_plan(const Graph& graph, const Recipe& recipe, const PlanOptions& options) {
  Plan plan{graph, recipe, options, parameters_of(graph)};
  add_forward(plan);
  if (recipe.training()) add_backward(plan);
  if (recipe.training() && options.fuse && options.fuses_depthwise) fold_norms_into_depthwise(plan);
  if (recipe.training() && options.fuse && options.recompute) {
    if (options.folds_inputs) recompute_attention_inputs(plan);
    recompute_norms(plan);
    if (options.folds_inputs) recompute_attention(plan);
  }
  narrow_stem(plan);
  schedule(plan);
  assign_memory(plan);
  return plan;
}

}  // namespace cnnbench
