#include "engine/backends/gpu/actions/actions.hpp"
#include "engine/backends/gpu/cudnn/fusions.hpp"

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

Action library_action(Workshop& shop, const Operation& op, const Operation& forward) {
  const Address from = shop.storage.buffer(op.inputs[0]);
  const Address to = shop.storage.buffer(op.output);
  const Bindings bindings{{Slot::kX, from},
                          {Slot::kY, to},
                          {Slot::kDy, from},
                          {Slot::kDx, to},
                          {Slot::kWinners, shop.storage.buffer(forward.side)}};
  const Fusion fusion = op.kind == forward.kind ? pooling(shop.plan(), forward)
                                                : pooling_gradient(shop.plan(), forward);
  return shop.engines.actions(fusion, bindings, 1).at(0);
}

bool library_serves(Workshop& shop, const Operation& forward) {
  const Plan& plan = shop.plan();
  if (excess_padding(plan, forward) != Window{} ||
      shop.engines.find(pooling(plan, forward), 1).empty() ||
      (plan.recipe.training() && shop.engines.find(pooling_gradient(plan, forward), 1).empty())) {
    return false;
  }
  const auto region = [&](int id) { return Region{shop.storage.buffer(id), plan.bytes(id)}; };
  return shop.tuner.matches(
      {pooling(plan, forward).key(), {region(forward.inputs[0])}, region(forward.output)},
      library_action(shop, forward, forward),
      own_action({own_kernel(shop.storage, forward, forward)}));
}

}  // namespace

// The two passes share the winners' format, so both are cuDNN's or neither is.
Action pooling_action(Workshop& shop, const Operation& op) {
  const Operation& forward = shop.forward_of(op);
  Action own = own_action({own_kernel(shop.storage, op, forward)});
  if (shop.plan().recipe.kernels == Kernels::kTuned) return own;
  if (library_serves(shop, forward)) return library_action(shop, op, forward);
  own.name = kNoEngine;
  return own;
}

}  // namespace cnnbench::cuda
