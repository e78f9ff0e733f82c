// Multiplies each channel by a factor that is learnt.
#include "engine/ops/common/definition.hpp"

namespace cnnbench::ops {
namespace {

void layer_scale(State& state, const Call& call) {
  const Values& scale = state.parameter(call, Role::kScale);
  state.assign(call, [&](auto i, auto c) { return state.buffers[call.inputs[0]][i] * scale[c]; });
}

void layer_scale_gradient(State& state, const Call& call) {
  layer_scale(state, call);
  const Values& dy = state.buffers[call.inputs[0]];
  Values& sums = state.new_gradient(call, Role::kScale, state.root_mean_square(call.saved_input));
  for (std::size_t i = 0; i < dy.size(); ++i)
    sums[i % sums.size()] += dy[i] * state.buffers[call.saved_input][i];
}

const RegisteredOp kLayerScale({.name = "layer_scale",
                                .parameters = per_channel<Role::kScale>,
                                .replaceable = first_input,
                                .forward = layer_scale,
                                .gradient = layer_scale_gradient});

}  // namespace
}  // namespace cnnbench::ops
