#include "engine/backends/gpu/actions/actions.hpp"

namespace cnnbench::gpu {
namespace {

Action channel_copy(ActionContext& context, const Call& call) {
  const Storage& storage = context.storage;
  const Plan& plan = storage.plan();
  const Terms sources = storage.terms(call.inputs);
  ChannelCopy copy{storage.extent(call.output), {}, sources.count, storage.buffer(call.output)};
  for (int i = 0, written = 0; i < sources.count; ++i) {
    const int channels = plan.shape(call.is_gradient() ? call.output : call.inputs[i]).channels;
    copy.parts.at(i) = {sources.tensors.at(i), storage.extent(call.inputs[i]).packs,
                        call.first_channel, written, channels};
    written += channels;
  }
  return own_action({copy});
}

Action pad_channels(ActionContext& context, const Call& call) {
  const Storage& storage = context.storage;
  const Graph& graph = context.plan().graph;
  const Node& node = graph.nodes[call.node];
  const auto before = static_cast<int>(node.attribute("before"));
  ChannelCopy copy{storage.extent(call.output), {}, 1, storage.buffer(call.output)};
  copy.parts[0] = {storage.buffer(call.inputs[0]), storage.extent(call.inputs[0]).packs,
                   call.is_gradient() ? before : 0, call.is_gradient() ? 0 : before,
                   graph.input_shape(node).channels};
  return own_action({copy});
}

Action activation_map(ActionContext& context, const Call& call) {
  const Storage& storage = context.storage;
  if (const int projection = bias_behind(storage.plan(), call); projection != kNoNode) {
    return own_action({ActivationAndBiasGradient{
        storage.extent(call.output), call.activation, storage.buffer(call.saved_input),
        storage.buffer(call.inputs[0]), storage.buffer(call.output),
        storage.gradient(projection, Role::kBias)}});
  }
  const bool forward = !call.is_gradient();
  return own_action({ActivationMap{
      storage.extent(call.output), call.activation, storage.plan().shape(call.output).channels,
      storage.buffer(forward ? call.inputs[0] : call.saved_input),
      storage.buffer(forward ? kNoBuffer : call.inputs[0]), storage.buffer(call.output)}});
}

Action loss(ActionContext& context, const Call& call) {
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

Action update(ActionContext& context, const Call& /*call*/) {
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
                            .momentum = static_cast<float>(recipe.momentum),
                            .schedule_steps = recipe.schedule_steps},
                     EndStep{{1, 1}, storage.state(), recipe.precision == Precision::kFp16}});
}

Action unfold(ActionContext& context, const Call& call) {
  const Storage& storage = context.storage;
  const Plan& plan = context.plan();
  return own_action({Unfold{storage.extent(call.output),
                            {plan.shape(call.inputs[0]), plan.shape(call.output), call.window},
                            storage.buffer(call.inputs[0]),
                            plan.buffers[call.inputs[0]].stored_channels,
                            storage.buffer(call.output)}});
}

Action sum(ActionContext& context, const Call& call) {
  const Storage& storage = context.storage;
  return own_action({Sum{storage.extent(call.output), storage.terms(call.inputs), nullptr,
                         storage.buffer(call.output), call.relu}});
}

Action relu_gradient(ActionContext& context, const Call& call) {
  const Storage& storage = context.storage;
  return own_action({ReluGradient{storage.extent(call.output), storage.terms(call.inputs),
                                  storage.buffer(call.saved_output), storage.buffer(call.output),
                                  storage.gradient(call.node, Role::kBias)}});
}

Action dropout(ActionContext& context, const Call& call) {
  const Storage& storage = context.storage;
  return own_action(
      {Dropout{storage.extent(call.output), context.plan().shape(call.output).channels,
               storage.buffer(call.inputs[0]), storage.buffer(call.output),
               DropoutMask(context.plan(), call.node, 0), storage.state()}});
}

const ActionFor kConcat({"concat"}, channel_copy);
const ActionFor kPadChannels({"pad_channels"}, pad_channels);
const ActionFor kActivation({"relu6", "silu", "gelu", "gelu_tanh", "sigmoid"}, activation_map);
const ActionFor kLoss({"loss"}, loss);
const ActionFor kUpdate({"update"}, update);
const ActionFor kUnfold({"unfold"}, unfold);
const ActionFor kAdd({"add"}, sum);
const ActionFor kRelu({"relu"}, sum, relu_gradient);
const ActionFor kDropout({"dropout"}, dropout);

}  // namespace

const Call& ActionContext::forward_of(const Call& call) const {
  return *std::ranges::find(plan().calls, call.node, &Call::node);
}

AlgorithmLimits algorithm_limits(const Recipe& recipe, bool repeatable) {
  constexpr std::int64_t kLargestWorkspace = std::int64_t{2} << 30U;
  return {recipe.precision, std::min(kLargestWorkspace, free_memory() / 4),
          recipe.deterministic || repeatable};
}

Action make_action(ActionContext& context, const Call& call) {
  return ActionFor::find(kRuntime.name, call)(context, call);
}

}  // namespace cnnbench::gpu
