#include "backend/cpu/simd/pooling.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/pooling.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cnnbench::cpu::simd::HWY_NAMESPACE {
namespace {

/// The source pixels that bear on one target pixel.
struct Patch {
  Reach rows;
  Reach columns;
  std::int64_t plane_start;
  std::int64_t width;
  std::int64_t block;

  HWY_INLINE std::int64_t offset(int y, int x) const {
    return plane_start + (y * width + x) * block;
  }
};

/// Calls `body(d, patch, column, target offset)` for each vector of a target row. The patch's
/// offsets already include the vector's first channel.
template <class Body>
HWY_INLINE void for_row(const Pooling& task, std::int64_t plane, int row, Body body) {
  const auto& rows = task.backward ? task.rows.outputs_of : task.rows.inputs_of;
  const auto& columns = task.backward ? task.columns.outputs_of : task.columns.inputs_of;
  const auto height = std::ssize(task.backward ? task.rows.inputs_of : task.rows.outputs_of);
  const auto width = std::ssize(task.backward ? task.columns.inputs_of : task.columns.outputs_of);
  const std::int64_t block = task.block;
  const std::int64_t plane_start = plane * height * width * block;
  const Reach reach = rows[row];
  const Reach* column_reach = columns.data();
  const auto count = std::ssize(columns);
  std::int64_t target = (plane * std::ssize(rows) + row) * count * block;
  for (int column = 0; column < count; ++column, target += block) {
    for_lanes(block, [&](auto d, std::int64_t i) HWY_ATTR {
      body(d, Patch{reach, column_reach[column], plane_start + i, width, block}, column,
           target + i);
    });
  }
}

/// The number, in the window of output (row, column), of the tap on input (y, x).
HWY_INLINE int tap_number(const Window& window, int row, int column, int y, int x) {
  return (y - window.rows.origin(row)) * window.columns.kernel + x - window.columns.origin(column);
}

template <class T>
void maximum(const Pooling& task, std::int64_t plane, int row, const T* source, T* target) {
  const Window window{task.rows.axis, task.columns.axis};
  std::uint8_t* winners = task.winners;
  for_row(task, plane, row, [=](auto d, const Patch& patch, int column, std::int64_t to) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> di;
    auto best = load(d, source + patch.offset(patch.rows.begin, patch.columns.begin));
    auto winner =
        hn::Set(di, tap_number(window, row, column, patch.rows.begin, patch.columns.begin));
    for (int y = patch.rows.begin; y < patch.rows.end; ++y) {
      for (int x = patch.columns.begin; x < patch.columns.end; ++x) {
        const auto value = load(d, source + patch.offset(y, x));
        const auto wins = hn::Gt(value, best);
        best = hn::IfThenElse(wins, value, best);
        winner = hn::IfThenElse(hn::RebindMask(di, wins),
                                hn::Set(di, tap_number(window, row, column, y, x)), winner);
      }
    }
    store(best, d, target + to);
    const hn::Rebind<std::uint8_t, decltype(d)> bytes;
    if (winners != nullptr) hn::StoreU(hn::DemoteTo(bytes, winner), bytes, winners + to);
  });
}

template <class T>
void maximum_backward(const Pooling& task, std::int64_t plane, int row, const T* source,
                      T* target) {
  const Window window{task.rows.axis, task.columns.axis};
  const std::uint8_t* winners = task.winners;
  for_row(task, plane, row, [=](auto d, const Patch& patch, int column, std::int64_t to) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> di;
    const hn::Rebind<std::uint8_t, decltype(d)> bytes;
    auto total = hn::Zero(d);
    for (int y = patch.rows.begin; y < patch.rows.end; ++y) {
      for (int x = patch.columns.begin; x < patch.columns.end; ++x) {
        const std::int64_t from = patch.offset(y, x);
        const auto won = hn::Eq(hn::PromoteTo(di, hn::LoadU(bytes, winners + from)),
                                hn::Set(di, tap_number(window, y, x, row, column)));
        total = hn::Add(total, hn::IfThenElseZero(hn::RebindMask(d, won), load(d, source + from)));
      }
    }
    store(total, d, target + to);
  });
}

template <bool kBackward, class T>
void average(const Pooling& task, std::int64_t plane, int row, const T* source, T* target) {
  const float* row_share = task.rows.share.data();
  const float* column_share = task.columns.share.data();
  for_row(task, plane, row, [=](auto d, const Patch& patch, int column, std::int64_t to) HWY_ATTR {
    auto total = hn::Zero(d);
    for (int y = patch.rows.begin; y < patch.rows.end; ++y) {
      auto line = hn::Zero(d);
      for (int x = patch.columns.begin; x < patch.columns.end; ++x) {
        line = hn::MulAdd(load(d, source + patch.offset(y, x)),
                          hn::Set(d, column_share[kBackward ? x : column]), line);
      }
      total = hn::MulAdd(line, hn::Set(d, row_share[kBackward ? y : row]), total);
    }
    store(total, d, target + to);
  });
}

template <class T>
void pool_row_of(const Pooling& task, std::int64_t plane, int row) {
  const auto function = task.maximum ? (task.backward ? maximum_backward<T> : maximum<T>)
                                     : (task.backward ? average<true, T> : average<false, T>);
  function(task, plane, row, static_cast<const T*>(task.source), static_cast<T*>(task.target));
}

}  // namespace

void pool_row(const Pooling& task, std::int64_t plane, int row) {
  task.bf16 ? pool_row_of<Bf16>(task, plane, row) : pool_row_of<float>(task, plane, row);
}

}  // namespace cnnbench::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnnbench::cpu::simd {

PoolAxis::PoolAxis(const Axis& window, int input_size) : axis(window), outputs_of(input_size) {
  for (int output = 0; output < axis.output_size(input_size); ++output) {
    const int origin = axis.origin(output);
    const Reach inputs{std::max(0, origin), std::min(input_size, origin + axis.kernel)};
    inputs_of.push_back(inputs);
    share.push_back(1 / static_cast<float>(inputs.end - inputs.begin));
    for (int input = inputs.begin; input < inputs.end; ++input) {
      Reach& outputs = outputs_of[input];
      outputs = {outputs.end == 0 ? output : outputs.begin, output + 1};
    }
  }
}

HWY_EXPORT(pool_row);

void pool_row(const Pooling& task, std::int64_t plane, int row) {
  HWY_DYNAMIC_DISPATCH(pool_row)(task, plane, row);
}

}  // namespace cnnbench::cpu::simd
#endif
