#include "engine/backends/gpu/actions/actions.hpp"

namespace cnnbench::gpu {
namespace {

Kernel channel_copy(const Storage& storage, const Operation& op) {
  const Plan& plan = storage.plan();
  const Terms sources = storage.terms(op.inputs);
  ChannelCopy copy{storage.extent(op.output), {}, sources.count, storage.buffer(op.output)};
  for (int i = 0, written = 0; i < sources.count; ++i) {
    const int channels = plan.shape(op.kind == Kind::kSlice ? op.output : op.inputs[i]).channels;
    copy.parts.at(i) = {sources.tensors.at(i), storage.extent(op.inputs[i]).packs, op.first_channel,
                        written, channels};
    written += channels;
  }
  return copy;
}

Kernel activation_map(const Storage& storage, const Operation& op) {
  const bool forward = op.kind == Kind::kActivation;
  return ActivationMap{storage.extent(op.output),
                       op.activation,
                       storage.plan().shape(op.output).channels,
                       storage.buffer(forward ? op.inputs[0] : op.saved_input),
                       storage.buffer(forward ? kNoBuffer : op.inputs[0]),
                       storage.buffer(op.output)};
}

Action loss(const ActionContext& context, const Operation& op) {
  const Storage& storage = context.storage;
  const Extent extent = storage.extent(op.inputs[0]);
  const Logits logits{storage.buffer(op.inputs[0]), extent, context.plan().graph.classes()};
  return own_action({SoftmaxParts{{extent.rows, kSoftmaxParts}, logits, storage.softmax_parts()},
                     Loss{.extent = extent,
                          .logits = logits,
                          .parts = storage.softmax_parts(),
                          .labels = storage.labels(),
                          .gradient = storage.buffer(op.output),
                          .global_batch = static_cast<float>(context.global_batch),
                          .state = storage.state()}});
}

Action update(const ActionContext& context) {
  const Storage& storage = context.storage;
  const Recipe& recipe = context.plan().recipe;
  return own_action({Update{.extent = storage.flat_extent(),
                            .gradients = storage.all_gradients(),
                            .parameters = storage.all_parameters(),
                            .working = storage.all_working(),
                            .first = storage.optimizer_state(0),
                            .second = storage.optimizer_state(1),
                            .state = storage.state(),
                            .shard = context.shard,
                            .optimizer = recipe.optimizer,
                            .learning_rate = static_cast<float>(recipe.learning_rate),
                            .weight_decay = static_cast<float>(recipe.weight_decay),
                            .momentum = static_cast<float>(recipe.momentum)},
                     EndStep{{1, 1}, storage.state(), recipe.precision == Precision::kFp16}});
}

}  // namespace

const Operation& ActionContext::forward_of(const Operation& op) const {
  return *std::ranges::find(plan().operations, op.node, &Operation::node);
}

Action make_action(ActionContext& context, const Operation& op) {
  const Storage& storage = context.storage;
  const Address output = storage.buffer(op.output);
  switch (op.kind) {
    case Kind::kLinear:
    case Kind::kLinearInputGradient:
    case Kind::kLinearWeightGradient:
      return linear_action(context, op);
    case Kind::kNorm:
    case Kind::kNormGradient:
      return norm_action(context, op);
    case Kind::kMaxPool:
    case Kind::kMaxPoolGradient:
    case Kind::kAvgPool:
    case Kind::kAvgPoolGradient:
      return pooling_action(context, op);
    case Kind::kUnfold:
      return own_action(
          {Unfold{storage.extent(op.output),
                  {context.plan().shape(op.inputs[0]), context.plan().shape(op.output), op.window},
                  storage.buffer(op.inputs[0]),
                  context.plan().buffers[op.inputs[0]].stored_channels,
                  output}});
    case Kind::kSum:
      return own_action(
          {Sum{storage.extent(op.output), storage.terms(op.inputs), nullptr, output, op.relu}});
    case Kind::kReluGradient:
      return own_action({ReluGradient{storage.extent(op.output), storage.terms(op.inputs),
                                      storage.buffer(op.saved_output), output,
                                      storage.gradient(op.node, Role::kBias)}});
    case Kind::kConcat:
    case Kind::kSlice:
      return own_action({channel_copy(storage, op)});
    case Kind::kActivation:
    case Kind::kActivationGradient:
      return own_action({activation_map(storage, op)});
    case Kind::kMultiply:
    case Kind::kMultiplyGradient:
    case Kind::kLayerScale:
    case Kind::kLayerScaleGradient:
      return scaling_action(storage, op);
    case Kind::kLayerNorm:
    case Kind::kLayerNormGradient:
      return layer_norm_action(storage, op);
    case Kind::kDropout:
      if (context.plan().graph.nodes[op.node].op == Op::kStochasticDepth)
        return scaling_action(storage, op);
      return own_action(
          {Dropout{storage.extent(op.output), context.plan().shape(op.output).channels,
                   storage.buffer(op.inputs[0]), output, DropoutMask(context.plan(), op.node, 0),
                   storage.state()}});
    case Kind::kLoss:
      return loss(context, op);
    case Kind::kUpdate:
      return update(context);
    default:
      throw Error("the CUDA backend has no {}", name_of(op.kind));
  }
}

}  // namespace cnnbench::gpu
