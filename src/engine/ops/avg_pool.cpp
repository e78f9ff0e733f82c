// avg_pool and global_avg_pool.
#include "engine/ops/common/windows.hpp"

namespace cnnbench::ops {
namespace {

/// The gradient follows the same taps the other way.
void avg_pool(State& state, const Call& call) {
  const Slide slide(state, call);
  Values counts(slide.batch * slide.out.size());  // of the taps that fall inside the image
  slide.for_each_tap_in_parallel([&](auto /*tap*/, auto /*from*/, auto to) {
    for (int c = 0; c < slide.out.channels; ++c) ++counts[to + c];
  });
  const Values& source = state.buffers[call.inputs[0]];
  Values& target = state.buffers[call.output];
  slide.for_each_tap_in_parallel([&](auto /*tap*/, auto from, auto to) {
    const auto [read, written] = call.is_gradient() ? std::pair(to, from) : std::pair(from, to);
    for (int c = 0; c < slide.in.channels; ++c)
      target[written + c] += source[read + c] / counts[to + c];
  });
}

TensorType one_per_channel(const Graph& graph, const Node& node) {
  return TensorType::vector(graph.input_shape(node).channels);
}

const RegisteredOp kAvgPool({.name = "avg_pool",
                             .has_window = true,
                             .infer = under_window,
                             .differentiate = without_saved_input,
                             .forward = avg_pool,
                             .gradient = avg_pool});

const RegisteredOp kGlobalAvgPool({.name = "global_avg_pool",
                                   .infer = one_per_channel,
                                   .lower = with_whole_window,
                                   .differentiate = without_saved_input,
                                   .forward = avg_pool,
                                   .gradient = avg_pool,
                                   .kind = "avg_pool"});

}  // namespace
}  // namespace cnnbench::ops
