#include <limits>

#include "engine/ops/common/windows.hpp"

namespace cnnbench::ops {
namespace {

void max_pool(State& state, const Call& call) {
  const Slide slide(state, call);
  const Values& x = state.buffers[call.inputs[0]];
  Values& y = state.buffers[call.output];
  y.assign(y.size(), -std::numeric_limits<double>::infinity());
  slide.for_each_tap_in_parallel([&](auto tap, auto from, auto to) {
    for (int c = 0; c < slide.in.channels; ++c) {
      if (x[from + c] <= y[to + c]) continue;
      y[to + c] = x[from + c];
      if (call.side != kNoBuffer) state.buffers[call.side][to + c] = static_cast<double>(tap);
    }
  });
}

void max_pool_gradient(State& state, const Call& call) {
  const Slide slide(state, call);
  const Values& dy = state.buffers[call.inputs[0]];
  const Values& winner = state.buffers[call.saved_input];
  Values& dx = state.buffers[call.output];
  slide.for_each_tap_in_parallel([&](auto tap, auto from, auto to) {
    for (int c = 0; c < slide.in.channels; ++c) {
      if (winner[to + c] == static_cast<double>(tap)) dx[from + c] += dy[to + c];
    }
  });
}

// A maximum is positive exactly where its winner is. So a ReLU just before the pool is undone on
// the small side of it, and its own large output need not be kept.
void differentiate_max_pool(Backward& backward, const Call& call) {
  const int input = call.inputs[0];
  std::ptrdiff_t readers = 0;
  for (const Call& other : backward.forward) readers += std::ranges::count(other.inputs, input);
  const auto writer = std::ranges::find(backward.forward, input, &Call::output);
  if (writer != backward.forward.end() && writer->is_linear() && writer->relu && readers == 1) {
    backward.undo_relu(writer->node, call.output, true);
    backward.past_relu.insert(input);
  }
  Call gradient = backward.gradient_of(call);
  gradient.saved_input = call.side;
  backward.pass_back(input, gradient);
}

/// In training, `side` gets the tap that won.
int lower_max_pool(Plan& plan, const Call& call) {
  TensorType type = plan.graph.nodes[call.node].output;
  const int output = plan.append(call, type);
  type.element = ElementType::kInt8;
  if (plan.recipe.training()) plan.calls.back().side = plan.add_buffer(type);
  return output;
}

const RegisteredOp kMaxPool({.name = "max_pool",
                             .has_window = true,
                             .infer = under_window<INT8_MAX>,
                             .lower = lower_max_pool,
                             .differentiate = differentiate_max_pool,
                             .forward = max_pool,
                             .gradient = max_pool_gradient});

}  // namespace
}  // namespace cnnbench::ops
