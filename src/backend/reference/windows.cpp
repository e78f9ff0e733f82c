#include <limits>

#include "backend/reference/state.hpp"

namespace cnnbench::reference {
namespace {

/// A window that slides over `in` to give `out`, in a batch of images.
struct Slide {
  Slide(const State& state, const Operation& op, int input, int output)
      : in(state.plan.shape(input)),
        out(state.plan.shape(output)),
        window(op.window),
        batch(state.plan.recipe.batch_size),
        depthwise(state.node(op).op == Op::kDepthwiseConv) {}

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
#pragma omp parallel for
    for (int image = 0; image < batch; ++image) for_each_tap(image, visit);
  }

  /// For each output value, how many taps of its window fall inside the image.
  Values count_taps() const {
    Values counts(batch * out.size());
    for_each_tap_in_parallel([&](auto /*tap*/, auto /*from*/, auto to) {
      for (int c = 0; c < out.channels; ++c) ++counts[to + c];
    });
    return counts;
  }

  Shape in;
  Shape out;
  Window window;
  int batch;
  bool depthwise;
};

}  // namespace

void linear(State& state, const Operation& op) {
  const Slide slide(state, op, op.inputs[0], op.output);
  const int channels = slide.in.channels;
  const int filters = slide.out.channels;
  const Values& x = state.buffers[op.inputs[0]];
  const Values& weights = state.parameter(op, Role::kWeights);
  Values& y = state.buffers[op.output];
  if (state.node(op).bias) {
    const Values& bias = state.parameter(op, Role::kBias);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = bias[i % filters];
  }
  slide.for_each_tap_in_parallel([&](auto tap, auto from, auto to) {
    for (int c = 0; c < channels; ++c) {
      const double value = x[from + c];
      if (slide.depthwise) {
        y[to + c] += value * weights[tap * channels + c];
        continue;
      }
      const double* row = &weights[(tap * channels + c) * filters];
      for (int k = 0; k < filters; ++k) y[to + k] += value * row[k];
    }
  });
}

void linear_input_gradient(State& state, const Operation& op) {
  const Slide slide(state, op, op.output, op.inputs[0]);
  const int channels = slide.in.channels;
  const int filters = slide.out.channels;
  const Values& dy = state.buffers[op.inputs[0]];
  const Values& weights = state.parameter(op, Role::kWeights);
  Values& dx = state.buffers[op.output];
  slide.for_each_tap_in_parallel([&](auto tap, auto from, auto to) {
    for (int c = 0; c < channels; ++c) {
      if (slide.depthwise) {
        dx[from + c] += dy[to + c] * weights[tap * channels + c];
        continue;
      }
      const double* row = &weights[(tap * channels + c) * filters];
      double total = 0;
#pragma omp simd reduction(+ : total)
      for (int k = 0; k < filters; ++k) total += dy[to + k] * row[k];
      dx[from + c] += total;
    }
  });
}

void linear_weight_gradient(State& state, const Operation& op) {
  const Slide slide(state, op, op.saved_input, op.inputs[0]);
  const int channels = slide.in.channels;
  const int filters = slide.out.channels;
  const Values& x = state.buffers[op.saved_input];
  const Values& dy = state.buffers[op.inputs[0]];
  Values& dw = state.new_gradient(op, Role::kWeights);
  constexpr int kChannelsPerTask = 16;
#pragma omp parallel for
  for (int first = 0; first < channels; first += kChannelsPerTask) {
    for (int image = 0; image < slide.batch; ++image) {
      slide.for_each_tap(image, [&](auto tap, auto from, auto to) {
        for (int c = first; c < std::min(channels, first + kChannelsPerTask); ++c) {
          const double value = x[from + c];
          if (slide.depthwise) {
            dw[tap * channels + c] += value * dy[to + c];
            continue;
          }
          double* row = &dw[(tap * channels + c) * filters];
          for (int k = 0; k < filters; ++k) row[k] += value * dy[to + k];
        }
      });
    }
  }
}

void max_pool(State& state, const Operation& op) {
  const Slide slide(state, op, op.inputs[0], op.output);
  const Values& x = state.buffers[op.inputs[0]];
  Values& y = state.buffers[op.output];
  y.assign(y.size(), -std::numeric_limits<double>::infinity());
  slide.for_each_tap_in_parallel([&](auto tap, auto from, auto to) {
    for (int c = 0; c < slide.in.channels; ++c) {
      if (x[from + c] <= y[to + c]) continue;
      y[to + c] = x[from + c];
      if (op.side != kNoBuffer) state.buffers[op.side][to + c] = static_cast<double>(tap);
    }
  });
}

void max_pool_gradient(State& state, const Operation& op) {
  const Slide slide(state, op, op.output, op.inputs[0]);
  const Values& dy = state.buffers[op.inputs[0]];
  const Values& winner = state.buffers[op.saved_input];
  Values& dx = state.buffers[op.output];
  slide.for_each_tap_in_parallel([&](auto tap, auto from, auto to) {
    for (int c = 0; c < slide.in.channels; ++c) {
      if (winner[to + c] == static_cast<double>(tap)) dx[from + c] += dy[to + c];
    }
  });
}

void avg_pool(State& state, const Operation& op) {
  const Slide slide(state, op, op.inputs[0], op.output);
  const Values counts = slide.count_taps();
  const Values& x = state.buffers[op.inputs[0]];
  Values& y = state.buffers[op.output];
  slide.for_each_tap_in_parallel([&](auto /*tap*/, auto from, auto to) {
    for (int c = 0; c < slide.in.channels; ++c) y[to + c] += x[from + c] / counts[to + c];
  });
}

void avg_pool_gradient(State& state, const Operation& op) {
  const Slide slide(state, op, op.output, op.inputs[0]);
  const Values counts = slide.count_taps();
  const Values& dy = state.buffers[op.inputs[0]];
  Values& dx = state.buffers[op.output];
  slide.for_each_tap_in_parallel([&](auto /*tap*/, auto from, auto to) {
    for (int c = 0; c < slide.in.channels; ++c) dx[from + c] += dy[to + c] / counts[to + c];
  });
}

}  // namespace cnnbench::reference
