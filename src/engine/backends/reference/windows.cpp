#include <limits>

#include "engine/ops/common/product.hpp"
#include "engine/ops/common/state.hpp"

namespace cnnbench::reference {
namespace {

/// A window that slides over `in` to give `out`, in a batch of images.
struct Slide {
  Slide(const State& state, const Call& call, int input, int output)
      : in(state.plan.shape(input)),
        out(state.plan.shape(output)),
        window(call.window),
        batch(state.plan.recipe.batch_size),
        depthwise(state.node(call).op == Op::kDepthwiseConv) {}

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

/// A convolution is a matrix product for each tap, over the pixels that the tap joins.
struct Products {
  explicit Products(const Slide& slide)
      : from(slide.window.taps()),
        to(slide.window.taps()),
        channels(evenly_spaced(slide.in.channels, 1)),
        filters(evenly_spaced(slide.out.channels, 1)),
        weight_rows(evenly_spaced(slide.in.channels, slide.out.channels)),
        weights_in_tap(std::int64_t{slide.in.channels} * slide.out.channels) {
    for (int image = 0; image < slide.batch; ++image) {
      slide.for_each_tap(image, [&](auto tap, auto input, auto output) {
        from[tap].push_back(input);
        to[tap].push_back(output);
      });
    }
  }

  std::vector<Offsets> from;
  std::vector<Offsets> to;
  Offsets channels;
  Offsets filters;
  Offsets weight_rows;
  std::int64_t weights_in_tap;
};

}  // namespace

void linear(State& state, const Call& call) {
  const Slide slide(state, call, call.inputs[0], call.output);
  const int channels = slide.in.channels;
  const int filters = slide.out.channels;
  const Values& x = state.buffers[call.inputs[0]];
  const Values& weights = state.parameter(call, Role::kWeights);
  Values& y = state.buffers[call.output];
  if (state.node(call).bias) {
    const Values& bias = state.parameter(call, Role::kBias);
    for (auto pixel = y.begin(); pixel != y.end(); pixel += filters) std::ranges::copy(bias, pixel);
  }
  if (slide.depthwise) {
    return slide.for_each_tap_in_parallel([&](auto tap, auto from, auto to) {
      for (int c = 0; c < channels; ++c) y[to + c] += x[from + c] * weights[tap * channels + c];
    });
  }
  const Products at(slide);
  for (int tap = 0; tap < call.window.taps(); ++tap) {
    multiply_add({x.data(), at.from[tap], at.channels},
                 {&weights[tap * at.weights_in_tap], at.weight_rows, at.filters},
                 {y.data(), at.to[tap], at.filters});
  }
}

void linear_input_gradient(State& state, const Call& call) {
  const Slide slide(state, call, call.output, call.inputs[0]);
  const int channels = slide.in.channels;
  const Values& dy = state.buffers[call.inputs[0]];
  const Values& weights = state.parameter(call, Role::kWeights);
  Values& dx = state.buffers[call.output];
  if (slide.depthwise) {
    return slide.for_each_tap_in_parallel([&](auto tap, auto from, auto to) {
      for (int c = 0; c < channels; ++c) dx[from + c] += dy[to + c] * weights[tap * channels + c];
    });
  }
  const Products at(slide);
  for (int tap = 0; tap < call.window.taps(); ++tap) {
    multiply_add({dy.data(), at.to[tap], at.filters},
                 {&weights[tap * at.weights_in_tap], at.filters, at.weight_rows},
                 {dx.data(), at.from[tap], at.channels});
  }
}

void linear_weight_gradient(State& state, const Call& call) {
  const Slide slide(state, call, call.saved_input, call.inputs[0]);
  const int channels = slide.in.channels;
  const Values& x = state.buffers[call.saved_input];
  const Values& dy = state.buffers[call.inputs[0]];
  Values& dw = state.new_gradient(call, Role::kWeights);
  if (slide.depthwise) {
    for (int image = 0; image < slide.batch; ++image) {
      slide.for_each_tap(image, [&](auto tap, auto from, auto to) {
        for (int c = 0; c < channels; ++c) dw[tap * channels + c] += x[from + c] * dy[to + c];
      });
    }
    return;
  }
  const Products at(slide);
  // Each tap has weights of its own, and a narrow layer has no other work to share out.
#pragma omp parallel for if (call.window.taps() > 1 && channels < 256)
  for (int tap = 0; tap < call.window.taps(); ++tap) {
    multiply_add({x.data(), at.channels, at.from[tap]}, {dy.data(), at.to[tap], at.filters},
                 {&dw[tap * at.weights_in_tap], at.weight_rows, at.filters});
  }
}

void max_pool(State& state, const Call& call) {
  const Slide slide(state, call, call.inputs[0], call.output);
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
  const Slide slide(state, call, call.output, call.inputs[0]);
  const Values& dy = state.buffers[call.inputs[0]];
  const Values& winner = state.buffers[call.saved_input];
  Values& dx = state.buffers[call.output];
  slide.for_each_tap_in_parallel([&](auto tap, auto from, auto to) {
    for (int c = 0; c < slide.in.channels; ++c) {
      if (winner[to + c] == static_cast<double>(tap)) dx[from + c] += dy[to + c];
    }
  });
}

void avg_pool(State& state, const Call& call) {
  const Slide slide(state, call, call.inputs[0], call.output);
  const Values counts = slide.count_taps();
  const Values& x = state.buffers[call.inputs[0]];
  Values& y = state.buffers[call.output];
  slide.for_each_tap_in_parallel([&](auto /*tap*/, auto from, auto to) {
    for (int c = 0; c < slide.in.channels; ++c) y[to + c] += x[from + c] / counts[to + c];
  });
}

void avg_pool_gradient(State& state, const Call& call) {
  const Slide slide(state, call, call.output, call.inputs[0]);
  const Values counts = slide.count_taps();
  const Values& dy = state.buffers[call.inputs[0]];
  Values& dx = state.buffers[call.output];
  slide.for_each_tap_in_parallel([&](auto /*tap*/, auto from, auto to) {
    for (int c = 0; c < slide.in.channels; ++c) dx[from + c] += dy[to + c] / counts[to + c];
  });
}

}  // namespace cnnbench::reference
