#pragma once

#include "engine/backends/gpu/kernels/pack.hpp"
#include "engine/ops/common/dropout_mask.hpp"

namespace cnnbench::gpu {

struct Sum {
  Extent extent;
  Terms terms;
  const float* bias;  ///< or null
  Pack* y;
  bool relu;

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    const Floats<T> added = bias != nullptr ? load_floats<T>(bias, pack) : Floats<T>{};
    rows.batched<4>([&](int row) { return terms.load(extent.at(row, pack)); },
                    [&](int row, const Terms::Loaded& loaded) {
                      Floats<T> values = terms.sum<T>(extent.at(row, pack), loaded);
                      for_each_lane<T>([&](int i) {
                        values[i] = relu ? rectified(values[i] + added[i]) : values[i] + added[i];
                      });
                      y[extent.at(row, pack)] = packed<T>(values);
                    });
  }
};

struct ReluGradient {
  Extent extent;
  Terms dy;
  const Pack* y;  ///< the ReLU's output, or null
  Pack* masked;
  float* bias_gradient;  ///< or null

  template <class T>
  __device__ Sums<T> run(int pack, Rows rows) const {
    struct Loaded {
      Terms::Loaded dy;
      Pack y;
    };
    Sums<T> sums;
    const auto load = [&](int row) {
      const std::int64_t at = extent.at(row, pack);
      return Loaded{dy.load(at), y != nullptr ? y[at] : Pack{}};
    };
    rows.batched<4>(load, [&](int row, const Loaded& loaded) {
      Floats<T> gradient = dy.sum<T>(extent.at(row, pack), loaded.dy);
      const Floats<T> output = unpack<T>(loaded.y);
      for_each_lane<T>([&](int i) {
        if (y != nullptr && output[i] <= 0) gradient[i] = 0;
        sums.first[i] += gradient[i];
      });
      masked[extent.at(row, pack)] = packed<T>(gradient);
    });
    return sums;
  }

  template <class T>
  __device__ void finish(int c, float sum, float /*unused*/) const {
    if (bias_gradient != nullptr) bias_gradient[c] = sum;
  }
};

struct ColumnSums {
  Extent extent;
  int pitch;  ///< the packs from one row to the next
  const Pack* x;
  float* totals;
  bool adds = false;  ///< to what they hold

  template <class T>
  __device__ Sums<T> run(int pack, Rows rows) const {
    Sums<T> sums;
    rows.batched<4>([&](int row) { return x[std::int64_t{row} * pitch + pack]; },
                    [&](int /*row*/, const Pack& loaded) {
                      const Floats<T> values = unpack<T>(loaded);
                      for_each_lane<T>([&](int i) { sums.first[i] += values[i]; });
                    });
    return sums;
  }

  template <class T>
  __device__ void finish(int c, float sum, float /*unused*/) const {
    totals[c] = adds ? totals[c] + sum : sum;
  }
};

/// Fills its output with ranges of other tensors' channels, and zeroes the other channels.
struct ChannelCopy {
  struct Part {
    const Pack* from;
    int packs;  ///< in each row of `from`
    int first_read;
    int first_written;
    int channels;
  };

  Extent extent;
  std::array<Part, Terms::kMost> parts;
  int count;
  Pack* y;

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    const Part* part = find_part(pack * kLanes<T>);
    const int read = part != nullptr ? position(*part, pack * kLanes<T>) : 0;
    if (part != nullptr && part == find_part((pack + 1) * kLanes<T> - 1) && read % kLanes<T> == 0) {
      const Pack* from = part->from + read / kLanes<T>;
      const std::int64_t packs = part->packs;
      rows.batched<4>([&](int row) { return from[row * packs]; },
                      [&](int row, const Pack& loaded) { y[extent.at(row, pack)] = loaded; });
      return;
    }
#pragma unroll 1
    for (int c = pack * kLanes<T>; c < (pack + 1) * kLanes<T>; ++c) {
      part = find_part(c);
      rows.each([&](int row) {
        T& value = reinterpret_cast<T*>(y + extent.at(row, 0))[c];
        if (part == nullptr) {
          value = T(0.0F);
        } else {
          const Pack* source = part->from + std::int64_t{row} * part->packs;
          value = reinterpret_cast<const T*>(source)[position(*part, c)];
        }
      });
    }
  }

  __device__ static int position(const Part& part, int channel) {
    return part.first_read + channel - part.first_written;
  }

  __device__ const Part* find_part(int channel) const {
    for (int i = 0; i < count; ++i) {
      if (channel < parts[i].first_written) break;
      if (channel < parts[i].first_written + parts[i].channels) return &parts[i];
    }
    return nullptr;
  }
};

struct Dropout {
  Extent extent;
  int channels;
  const Pack* x;
  Pack* y;
  DropoutMask first_mask;
  const StepState* state;

  template <class T>
  __device__ void run(int pack, Rows rows) const {
    DropoutMask mask = first_mask;
    mask.set_step(state->steps);
    rows.each([&](int row) {
      Floats<T> values = unpack<T>(Pack(x[extent.at(row, pack)]));
      const std::int64_t first = std::int64_t{row} * channels + pack * kLanes<T>;
      for_each_lane<T>([&](int i) { values[i] *= static_cast<float>(mask.factor(first + i)); });
      y[extent.at(row, pack)] = packed<T>(values);
    });
  }
};

}  // namespace cnnbench::gpu
