#include "engine/backends/gpu/actions/actions.hpp"

namespace cnnbench::gpu {

Action scaling_action(const Storage& storage, const Operation& op) {
  const Plan& plan = storage.plan();
  const Extent whole = storage.extent(op.output);
  const Address scale = storage.parameter(op.node, Role::kScale);
  const int images = scale.pointer != nullptr ? 1 : plan.recipe.batch_size;
  const Extent extent{whole.rows / images, whole.packs * images};
  const Factors factors{whole.packs,
                        storage.buffer(op.kind == Kind::kMultiply ? op.inputs[1] : op.saved_output),
                        scale, DropoutMask(plan, op.node, 0), storage.state()};
  const Address input = storage.buffer(op.inputs[0]);
  if (op.saved_input == kNoBuffer)
    return own_action({Scale{extent, factors, input, storage.buffer(op.output)}});
  const Address sums =
      op.side != kNoBuffer ? storage.buffer(op.side) : storage.gradient(op.node, Role::kScale);
  return own_action({ScaleGradient{extent, factors, input, storage.buffer(op.saved_input),
                                   storage.buffer(op.output), sums}});
}

Action layer_norm_action(const Storage& storage, const Operation& op) {
  const Node& node = storage.plan().graph.nodes[op.node];
  const Extent extent = storage.extent(op.output);
  const bool forward = op.kind == Kind::kLayerNorm;
  const auto run = [&, extent, forward](const Queue& queue) {
    const LayerNormInputs in{.extent = extent,
                             .channels = node.output.channels,
                             .epsilon = static_cast<float>(node.epsilon),
                             .x = storage.buffer(forward ? op.inputs[0] : op.saved_input),
                             .dy = storage.buffer(forward ? kNoBuffer : op.inputs[0]),
                             .scale = storage.scale(op.node),
                             .parts = queue.workspace().address()};
    const Address output = storage.buffer(op.output);
    queue.launch(LayerNormParts{{extent.rows, kRowParts}, in});
    if (forward)
      return queue.launch(
          LayerNormApply{extent, in, storage.parameter(op.node, Role::kBias), output});
    queue.launch(LayerNormGradient{extent, in, output, storage.gradient(op.node, Role::kScale),
                                   storage.gradient(op.node, Role::kBias)});
  };
  return {kOwnKernels, run, std::int64_t{extent.rows} * kRowParts * std::int64_t{sizeof(float4)}};
}

}  // namespace cnnbench::gpu
