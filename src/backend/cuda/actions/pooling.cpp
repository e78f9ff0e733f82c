#include "backend/cuda/actions/actions.hpp"
#include "backend/cuda/cudnn/fusions.hpp"

namespace cnnbench::cuda {
namespace {

Kernel own_kernel(const Storage& storage, const Operation& op, const Operation& forward) {
  const Plan& plan = storage.plan();
  const Extent extent = storage.extent(op.output);
  const Slide slide{plan.shape(forward.inputs[0]), plan.shape(forward.output), op.window};
  const Address from = storage.buffer(op.inputs[0]);
  const Address to = storage.buffer(op.output);
  if (op.kind == Kind::kAvgPool) return AvgPool{extent, slide, from, to};
  if (op.kind == Kind::kAvgPoolGradient) return AvgPoolGradient{extent, slide, from, to};
  const Address winners = storage.buffer(forward.side);
  if (op.kind == Kind::kMaxPool) return MaxPool{extent, slide, from, to, winners};
  return MaxPoolGradient{extent, slide, from, to, winners};
}

}  // namespace

// The two passes share the winners' format, so both are cuDNN's or neither is.
Action pooling_action(Workshop& shop, const Operation& op) {
  const Storage& storage = shop.storage;
  const Plan& plan = shop.plan();
  const Operation& forward = shop.forward_of(op);
  Action own = own_action({own_kernel(storage, op, forward)});
  if (plan.recipe.kernels == Kernels::kTuned) return own;
  if (shop.engines.find(pooling(plan, forward), 1).empty() ||
      (plan.recipe.training() && shop.engines.find(pooling_gradient(plan, forward), 1).empty())) {
    own.name = kNoEngine;
    return own;
  }
  const Address from = storage.buffer(op.inputs[0]);
  const Address to = storage.buffer(op.output);
  const Bindings bindings{{Slot::kX, from},
                          {Slot::kY, to},
                          {Slot::kDy, from},
                          {Slot::kDx, to},
                          {Slot::kWinners, storage.buffer(forward.side)}};
  const Fusion fusion =
      op.kind == forward.kind ? pooling(plan, forward) : pooling_gradient(plan, forward);
  return shop.engines.actions(fusion, bindings, 1).at(0);
}

}  // namespace cnnbench::cuda
