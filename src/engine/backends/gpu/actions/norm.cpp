#include "engine/backends/gpu/actions/actions.hpp"
#include "engine/backends/gpu/platform/fusions.hpp"

namespace cnnbench::gpu {
namespace {

float epsilon_of(const Storage& storage, const Operation& op) {
  return static_cast<float>(storage.plan().graph.nodes[op.node].epsilon);
}

Address residual_of(const Storage& storage, const Operation& op) {
  return storage.buffer(op.inputs.size() > 1 ? op.inputs[1] : kNoBuffer);
}

Action own_forward(const Storage& storage, const Operation& op) {
  const Address running_mean = storage.parameter(op.node, Role::kRunningMean);
  const Address running_variance = storage.parameter(op.node, Role::kRunningVariance);
  const bool training = storage.plan().recipe.training();
  const NormState state =
      training ? storage.norm_state(op.node) : NormState{running_mean, running_variance, {}, {}};
  const NormApply apply{.extent = storage.extent(op.output),
                        .x = storage.buffer(op.inputs[0]),
                        .residual = residual_of(storage, op),
                        .y = storage.buffer(op.output),
                        .mask = state.mask,
                        .mean = state.mean,
                        .variance = state.spread,
                        .scale = storage.scale(op.node),
                        .shift = storage.parameter(op.node, Role::kBias),
                        .epsilon = epsilon_of(storage, op),
                        .relu = op.relu};
  const Kernel applying =
      op.activation == Activation::kNone ? Kernel(apply) : ActivatedNormApply{apply, op.activation};
  if (!training) return own_action({applying});
  return own_action({NormStatistics{apply.extent, apply.x, state.mean, state.spread, running_mean,
                                    running_variance},
                     applying});
}

Action own_backward(const Storage& storage, const Operation& op) {
  const NormState& state = storage.norm_state(op.node);
  // A sum of several terms is written down, so that the second pass reads only one.
  const bool plain = op.activation == Activation::kNone;
  const int gated = op.side != kNoBuffer || (op.inputs.size() == 1 && plain) ? op.side : op.output;
  const NormGradientSums sums{.extent = storage.extent(op.output),
                              .dy = storage.terms(op.inputs),
                              .x = storage.buffer(op.saved_input),
                              .mask = state.mask,
                              .gated = storage.buffer(gated),
                              .mean = state.mean,
                              .variance = state.spread,
                              .scale = storage.scale(op.node),
                              .epsilon = epsilon_of(storage, op),
                              .scale_gradient = storage.gradient(op.node, Role::kScale),
                              .shift_gradient = storage.gradient(op.node, Role::kBias),
                              .coefficients = {state.spare[0], state.spare[1], state.spare[2]}};
  return own_action(
      {plain ? Kernel(sums)
             : ActivatedNormGradientSums{sums, op.activation,
                                         storage.parameter(op.node, Role::kBias)},
       NormGradientApply{.extent = sums.extent,
                         .dy = storage.buffer(gated != kNoBuffer ? gated : op.inputs[0]),
                         .x = sums.x,
                         .mask = gated != kNoBuffer ? nullptr : sums.mask,
                         .dx = storage.buffer(op.output),
                         .coefficients = sums.coefficients}});
}

Bindings bind_state(const Storage& storage, int node) {
  const NormState& state = storage.norm_state(node);
  return {{Slot::kScale, storage.scale(node)},
          {Slot::kMean, state.mean},
          {Slot::kInverseDeviation, state.spread},
          {Slot::kMask, state.mask}};
}

Action library_forward(ActionContext& context, const Operation& op) {
  const Storage& storage = context.storage;
  Bindings at = bind_state(storage, op.node);
  at[Slot::kX] = storage.buffer(op.inputs[0]);
  at[Slot::kResidual] = residual_of(storage, op);
  at[Slot::kY] = storage.buffer(op.output);
  at[Slot::kBias] = storage.parameter(op.node, Role::kBias);
  at[Slot::kRunningMean] = at[Slot::kNewRunningMean] =
      storage.parameter(op.node, Role::kRunningMean);
  at[Slot::kRunningVariance] = at[Slot::kNewRunningVariance] =
      storage.parameter(op.node, Role::kRunningVariance);
  return context.algorithms.actions(norm(context.plan(), op), at, 1).at(0);
}

Action library_backward(ActionContext& context, const Operation& op) {
  const Storage& storage = context.storage;
  Bindings at = bind_state(storage, op.node);
  at[Slot::kX] = storage.buffer(op.saved_input);
  at[Slot::kDx] = storage.buffer(op.output);
  at[Slot::kGated] = storage.buffer(op.side);
  at[Slot::kBiasGradient] = storage.gradient(op.node, Role::kBias);
  at[Slot::kScaleGradient] = context.plan().graph.nodes[op.node].scale
                                 ? storage.gradient(op.node, Role::kScale)
                                 : storage.norm_state(op.node).spare[0];
  at[Slot::kDy] = storage.buffer(op.inputs[0]);
  Action action =
      context.algorithms.actions(norm_gradient(context.plan(), context.forward_of(op)), at, 1)
          .at(0);
  if (op.side == kNoBuffer || op.relu) return action;
  return followed_by(action, own_action({Sum{storage.extent(op.side), storage.terms(op.inputs),
                                             nullptr, at[Slot::kGated], false}}));
}

}  // namespace

// The two passes share a mask and statistics, so both are cuDNN's or neither is. cuDNN has no
// algorithm for inference.
Action norm_action(ActionContext& context, const Operation& op) {
  const Plan& plan = context.plan();
  const Operation& forward = context.forward_of(op);
  const bool is_forward = op.kind == Kind::kNorm;
  const bool library = plan.recipe.kernels == Kernels::kLibrary && plan.recipe.training();
  if (library && !context.algorithms.find(norm(plan, forward), 1).empty() &&
      !context.algorithms.find(norm_gradient(plan, forward), 1).empty()) {
    return is_forward ? library_forward(context, op) : library_backward(context, op);
  }
  Action action = is_forward ? own_forward(context.storage, op) : own_backward(context.storage, op);
  if (library) action.name = no_algorithm();
  return action;
}

}  // namespace cnnbench::gpu
