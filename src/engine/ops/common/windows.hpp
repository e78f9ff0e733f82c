#pragma once

#include "engine/ops/common/definition.hpp"

// What convolutions and pools share.
namespace cnnbench::ops {

inline int checked_output_size(const Axis& axis, int input) {
  const bool valid = axis.kernel > 0 && axis.stride > 0 && axis.pad_before >= 0 &&
                     axis.pad_after >= 0 && axis.pad_before < axis.kernel &&
                     axis.pad_after < axis.kernel &&
                     input + axis.pad_before + axis.pad_after >= axis.kernel;
  if (!valid) {
    throw Error("a window of {} with stride {} and padding {},{} does not fit an input of {}",
                axis.kernel, axis.stride, axis.pad_before, axis.pad_after, input);
  }
  return axis.output_size(input);
}

/// An image with the input's channels, and a pixel for each place of the node's window.
template <int kMostTaps = 1 << 16>
TensorType under_window(const Graph& graph, const Node& node) {
  const TensorType& in = graph.input_shape(node);
  if (in.is_sequence()) throw Error("its input must be an image");
  const auto& [rows, columns] = node.window;
  const Shape out{checked_output_size(rows, in.height), checked_output_size(columns, in.width),
                  in.channels};
  if (1.0 * rows.kernel * columns.kernel > kMostTaps) throw Error("its window is too large");
  return {out};
}

/// Lowers an operation as a window that covers its whole input.
inline int with_whole_window(Plan& plan, const Call& call) {
  const Shape& input = plan.shape(call.inputs[0]);
  Call whole = call;
  whole.window = {{input.height}, {input.width}};
  return plan.append(whole, plan.graph.nodes[call.node].output);
}

/// A window that slides over `in` to give `out`, in a batch of images.
struct Slide {
  Slide(const State& state, const Call& call)
      : in(state.plan.shape(call.pass == Pass::kWeightGradient ? call.saved_input
                            : call.is_gradient()               ? call.output
                                                               : call.inputs[0])),
        out(state.plan.graph.nodes[call.node].output),
        window(call.window),
        batch(state.plan.recipe.batch_size),
        parallel_for(state.parallel_for) {}

  /// Calls `visit(tap, input offset, output offset)` for every tap that falls inside the image.
  template <class Visit>
  void for_each_tap(std::int64_t image, Visit visit) const {
    for (int y = 0; y < out.height; ++y) {
      for (int x = 0; x < out.width; ++x) {
        for (int tap = 0; tap < window.taps(); ++tap) {
          const int row = window.rows.origin(y) + tap / window.columns.kernel;
          const int column = window.columns.origin(x) + tap % window.columns.kernel;
          if (row < 0 || row >= in.height || column < 0 || column >= in.width) continue;
          visit(std::int64_t{tap}, ((image * in.height + row) * in.width + column) * in.channels,
                ((image * out.height + y) * out.width + x) * out.channels);
        }
      }
    }
  }

  template <class Visit>
  void for_each_tap_in_parallel(Visit visit) const {
    parallel_for(batch, [&](std::int64_t image) { for_each_tap(image, visit); });
  }

  Shape in;
  Shape out;
  Window window;
  int batch;
  decltype(State::parallel_for) parallel_for;
};

}  // namespace cnnbench::ops
