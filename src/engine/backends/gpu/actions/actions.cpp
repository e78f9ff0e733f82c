#include "engine/backends/gpu/actions/actions.hpp"

namespace cnnbench::gpu {
namespace {

Kernel channel_copy(const Storage& storage, const Call& call) {
  const Plan& plan = storage.plan();
  const Terms sources = storage.terms(call.inputs);
  ChannelCopy copy{storage.extent(call.output), {}, sources.count, storage.buffer(call.output)};
  for (int i = 0, written = 0; i < sources.count; ++i) {
    const int channels =
        plan.shape(call.kind == Kind::kSlice ? call.output : call.inputs[i]).channels;
    copy.parts.at(i) = {sources.tensors.at(i), storage.extent(call.inputs[i]).packs,
                        call.first_channel, written, channels};
    written += channels;
  }
  return copy;
}

Kernel activation_map(const Storage& storage, const Call& call) {
  const bool forward = call.kind == Kind::kActivation;
  return ActivationMap{storage.extent(call.output),
                       call.activation,
                       storage.plan().shape(call.output).channels,
                       storage.buffer(forward ? call.inputs[0] : call.saved_input),
                       storage.buffer(forward ? kNoBuffer : call.inputs[0]),
                       storage.buffer(call.output)};
}

Action loss(const ActionContext& context, const Call& call) {
  const Storage& storage = context.storage;
  const Extent extent = storage.extent(call.inputs[0]);
  const Logits logits{storage.buffer(call.inputs[0]), extent, context.plan().graph.classes()};
  return own_action({SoftmaxParts{{extent.rows, kSoftmaxParts}, logits, storage.softmax_parts()},
                     Loss{.extent = extent,
                          .logits = logits,
                          .parts = storage.softmax_parts(),
                          .labels = storage.labels(),
                          .gradient = storage.buffer(call.output),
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

const Call& ActionContext::forward_of(const Call& call) const {
  return *std::ranges::find(plan().calls, call.node, &Call::node);
}

Action make_action(ActionContext& context, const Call& call) {
  const Storage& storage = context.storage;
  const Address output = storage.buffer(call.output);
  switch (call.kind) {
    case Kind::kLinear:
    case Kind::kLinearInputGradient:
    case Kind::kLinearWeightGradient:
      return linear_action(context, call);
    case Kind::kNorm:
    case Kind::kNormGradient:
      return norm_action(context, call);
    case Kind::kMaxPool:
    case Kind::kMaxPoolGradient:
    case Kind::kAvgPool:
    case Kind::kAvgPoolGradient:
      return pooling_action(context, call);
    case Kind::kUnfold:
      return own_action({Unfold{
          storage.extent(call.output),
          {context.plan().shape(call.inputs[0]), context.plan().shape(call.output), call.window},
          storage.buffer(call.inputs[0]),
          context.plan().buffers[call.inputs[0]].stored_channels,
          output}});
    case Kind::kSum:
      return own_action({Sum{storage.extent(call.output), storage.terms(call.inputs), nullptr,
                             output, call.relu}});
    case Kind::kReluGradient:
      return own_action({ReluGradient{storage.extent(call.output), storage.terms(call.inputs),
                                      storage.buffer(call.saved_output), output,
                                      storage.gradient(call.node, Role::kBias)}});
    case Kind::kConcat:
    case Kind::kSlice:
      return own_action({channel_copy(storage, call)});
    case Kind::kActivation:
    case Kind::kActivationGradient:
      return own_action({activation_map(storage, call)});
    case Kind::kMultiply:
    case Kind::kMultiplyGradient:
    case Kind::kLayerScale:
    case Kind::kLayerScaleGradient:
      return scaling_action(storage, call);
    case Kind::kLayerNorm:
    case Kind::kLayerNormGradient:
      return layer_norm_action(storage, call);
    case Kind::kDropout:
      if (context.plan().graph.nodes[call.node].op == Op::kStochasticDepth)
        return scaling_action(storage, call);
      return own_action(
          {Dropout{storage.extent(call.output), context.plan().shape(call.output).channels,
                   storage.buffer(call.inputs[0]), output,
                   DropoutMask(context.plan(), call.node, 0), storage.state()}});
    case Kind::kLoss:
      return loss(context, call);
    case Kind::kUpdate:
      return update(context);
    default:
      throw Error("the CUDA backend has no {}", name_of(call.kind));
  }
}

}  // namespace cnnbench::gpu
