#include "engine/backends/gpu/actions/actions.hpp"

namespace cnnbench::gpu {

Action scaling_action(const Storage& storage, const Call& call) {
  const Plan& plan = storage.plan();
  const Extent whole = storage.extent(call.output);
  const Address scale = storage.parameter(call.node, Role::kScale);
  const int images = scale.pointer != nullptr ? 1 : plan.recipe.batch_size;
  const Extent extent{whole.rows / images, whole.packs * images};
  const Factors factors{
      whole.packs,
      storage.buffer(call.kind == Kind::kMultiply ? call.inputs[1] : call.saved_output), scale,
      DropoutMask(plan, call.node, 0), storage.state()};
  const Address input = storage.buffer(call.inputs[0]);
  if (call.saved_input == kNoBuffer)
    return own_action({Scale{extent, factors, input, storage.buffer(call.output)}});
  const Address sums = call.side != kNoBuffer ? storage.buffer(call.side)
                                              : storage.gradient(call.node, Role::kScale);
  return own_action({ScaleGradient{extent, factors, input, storage.buffer(call.saved_input),
                                   storage.buffer(call.output), sums}});
}

Action layer_norm_action(const Storage& storage, const Call& call) {
  const Node& node = storage.plan().graph.nodes[call.node];
  const Extent extent = storage.extent(call.output);
  const bool forward = call.kind == Kind::kLayerNorm;
  const auto run = [&, extent, forward](const Queue& queue) {
    const LayerNormInputs in{.extent = extent,
                             .channels = node.output.channels,
                             .epsilon = static_cast<float>(node.epsilon),
                             .x = storage.buffer(forward ? call.inputs[0] : call.saved_input),
                             .dy = storage.buffer(forward ? kNoBuffer : call.inputs[0]),
                             .scale = storage.scale(call.node),
                             .parts = queue.workspace().address()};
    const Address output = storage.buffer(call.output);
    queue.launch(LayerNormParts{{extent.rows, kRowParts}, in});
    if (forward)
      return queue.launch(
          LayerNormApply{extent, in, storage.parameter(call.node, Role::kBias), output});
    queue.launch(LayerNormGradient{extent, in, output, storage.gradient(call.node, Role::kScale),
                                   storage.gradient(call.node, Role::kBias)});
  };
  return {kOwnKernels, run, std::int64_t{extent.rows} * kRowParts * std::int64_t{sizeof(float4)}};
}

}  // namespace cnnbench::gpu
