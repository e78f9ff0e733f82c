#include "engine/backends/cpu/tiled/transforms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/tiled/transforms.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/simd/registers-inl.hpp"
#include "engine/backends/cpu/tiled/lines-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cnnbench::cpu::simd::HWY_NAMESPACE {
namespace {

/// Steps through the tiles of one block of channels.
template <class T>
class Cursor {
 public:
  Cursor(const tiled::Tiles& tiles, std::int64_t tile, std::int64_t channel)
      : tiles_(tiles),
        image_(tile / tiles.across / tiles.down),
        row_(static_cast<int>(tile / tiles.across % tiles.down)),
        column_(static_cast<int>(tile % tiles.across)),
        plane_(static_cast<T*>(tiles.values.data) + tiles.layout.offset(image_, 0, channel)) {}

  void advance() {
    if (++column_ < tiles_.across) return;
    column_ = 0;
    if (++row_ < tiles_.down) return;
    row_ = 0;
    ++image_;
    plane_ += tiles_.layout.shape.size();
  }

  /// The tile's pixels, and the rows and columns of them that exist.
  struct Patch {
    GridOf<T> grid;
    Range rows;
    Range columns;
  };

  Patch patch(int height, int width) const {
    const Layout& layout = tiles_.layout;
    const int y = row_ * tiles_.tiling.rows.outputs() - tiles_.top;
    const int x = column_ * tiles_.tiling.columns.outputs() - tiles_.left;
    GridOf<T> grid{plane_, std::int64_t{layout.shape.width} * layout.block, layout.block};
    grid.data = grid.at(y, x);
    if (image_ >= layout.batch) return {grid, {}, {}};
    return {grid,
            {std::max(0, -y), std::min(height, layout.shape.height - y)},
            {std::max(0, -x), std::min(width, layout.shape.width - x)}};
  }

 private:
  const tiled::Tiles& tiles_;
  std::int64_t image_;
  int row_;
  int column_;
  T* plane_;
};

/// A block's values for all points lie together. Each of its rows fetches a share of the next's.
HWY_INLINE void fetch_share(const float* next, const Blocks& blocks, int points, int row) {
  const std::int64_t floats = points * blocks.matrix_step / kLanes;
  prefetch(next + row * floats, floats);
}

/// Planes are far apart, so the CPU would not think of fetching the next one.
template <class Patch>
HWY_INLINE void fetch_patch(const Patch& patch, std::int64_t ahead) {
  if (patch.grid.across != kLanes) return;
  for (std::int64_t y = patch.rows.begin; y < patch.rows.end; ++y) {
    prefetch(patch.grid.at(y, patch.columns.begin) + ahead, patch.columns.size() * kLanes);
  }
}

/// Calls `visit(patch, points)` for each tile in each block of channels.
template <class T, class Visit>
HWY_INLINE void for_tiles(const tiled::Tiles& tensor, Range tiles, Range channels,
                          const Blocks& matrices, const Transform& transform, Shape extent,
                          Visit visit) {
  for (std::int64_t c = 0; c < channels.size(); ++c) {
    const std::int64_t channel = (channels.begin + c) * kLanes;
    Cursor<T> cursor(tensor, tiles.begin * kLanes, channel);
    for (std::int64_t t = 0; t < tiles.size(); ++t) {
      const float* next = t + 1 < tiles.size() ? matrices.at(t + 1, c) : matrices.at(0, c + 1);
      for (int row = 0; row < kLanes; ++row, cursor.advance()) {
        const auto patch = cursor.patch(extent.height, extent.width);
        fetch_share(next, matrices, tensor.tiling.points(), row);
        fetch_patch(patch, tensor.layout.plane_size());
        visit(patch, transform.points(matrices.at(t, c) + row * kLanes, matrices.matrix_step),
              channel);
      }
    }
  }
}

template <class T>
void gather(const tiled::Tiles& from, bool inputs, Range tiles, Range channels, const Blocks& to) {
  const hn::ScalableTag<float> d;
  Transform transform(from.tiling, inputs ? Map::kInput : Map::kOutputGradient);
  const Shape extent{transform.rows.inputs, transform.columns.inputs};
  Scratch scratch;
  const Grid padded = scratch.grid();
  for_tiles<T>(from, tiles, channels, to, transform, extent,
               [&](const auto patch, const Grid& points, std::int64_t) HWY_ATTR {
                 if constexpr (std::is_same_v<T, float>) {
                   if (patch.rows.size() == extent.height && patch.columns.size() == extent.width)
                     return transform(patch.grid, points);
                 }
                 for (int y = 0; y < extent.height; ++y) {
                   const Range inside =
                       y >= patch.rows.begin && y < patch.rows.end ? patch.columns : Range{};
                   for (int x = 0; x < extent.width; ++x) {
                     const bool exists = x >= inside.begin && x < inside.end;
                     store(exists ? load(d, patch.grid.at(y, x)) : hn::Zero(d), d, padded.at(y, x));
                   }
                 }
                 transform(padded, points);
               });
}

template <class T>
void scatter(const Blocks& from, Range tiles, Range channels, const tiled::Tiles& to,
             const Finish& finish) {
  const hn::ScalableTag<float> d;
  Transform transform(to.tiling, Map::kOutput);
  Scratch scratch;
  const Grid whole = scratch.grid();
  for_tiles<T>(
      to, tiles, channels, from, transform, {transform.rows.outputs, transform.columns.outputs},
      [&, finish](const auto patch, const Grid& points, std::int64_t channel) HWY_ATTR {
        transform(points, whole);
        const auto bias = finish.bias != nullptr ? load(d, finish.bias + channel) : hn::Zero(d);
        for (int y = 0; y < patch.rows.end; ++y) {
          for (int x = 0; x < patch.columns.end; ++x) {
            const auto value = hn::Add(load(d, whole.at(y, x)), bias);
            store_product(finish.relu ? relu(d, value) : value, patch.grid.at(y, x));
          }
        }
      });
}

}  // namespace

void gather_tiles(const tiled::Tiles& from, bool inputs, Range tiles, Range channels,
                  const Blocks& to) {
  (from.values.bf16 ? gather<Bf16> : gather<float>)(from, inputs, tiles, channels, to);
}

void scatter_tiles(const Blocks& from, Range tiles, Range channels, const tiled::Tiles& to,
                   const Finish& finish) {
  (to.values.bf16 ? scatter<Bf16> : scatter<float>)(from, tiles, channels, to, finish);
}

void expand_weights(const Taps& from, Range rows, Range columns, const Blocks& to) {
  constexpr int kBlock = kLanes * kLanes;
  constexpr int kMostTaps = 49;
  Transform transform(from.tiling, Map::kWeights);
  const int width = transform.columns.inputs;
  const int taps = transform.rows.inputs * width;
  const auto source = [&](std::int64_t i, std::int64_t j) {
    return from.reversed ? from.blocks.at(columns.begin + j, rows.begin + i)
                         : from.blocks.at(rows.begin + i, columns.begin + j);
  };
  alignas(64) float turned[kMostTaps * kBlock];
  for (std::int64_t j = 0; j < columns.size(); ++j) {
    for (std::int64_t i = 0; i < rows.size(); ++i) {
      float* weights = source(i, j);
      for (int tap = 0; from.reversed && tap < taps; ++tap) {
        transpose_block(weights + tap * kBlock, turned + (taps - 1 - tap) * kBlock);
      }
      if (from.reversed) weights = turned;
      for (int row = 0; row < kLanes; ++row) {
        fetch_share(source(i + 1, j), from.blocks, taps, row);
        fetch_share(to.at(i + 1, j), to, from.tiling.points(), row);
        transform({weights + row * kLanes, width * kBlock, kBlock},
                  transform.points(to.at(i, j) + row * kLanes, to.matrix_step));
      }
    }
  }
}

void reduce_weights(const Blocks& from, Range rows, Range columns, const Taps& to, bool adds) {
  const hn::ScalableTag<float> d;
  Transform transform(to.tiling, Map::kWeightGradient);
  const int height = transform.rows.outputs;
  const int width = transform.columns.outputs;
  Scratch scratch;
  for (std::int64_t j = 0; j < columns.size(); ++j) {
    for (std::int64_t i = 0; i < rows.size(); ++i) {
      float* weights = to.blocks.at(rows.begin + i, columns.begin + j);
      for (int row = 0; row < kLanes; ++row) {
        fetch_share(weights + to.blocks.row_step, to.blocks, height * width, row);
        fetch_share(from.at(i + 1, j), from, to.tiling.points(), row);
        const Grid taps{weights + row * kLanes, width * to.blocks.matrix_step,
                        to.blocks.matrix_step};
        transform(transform.points(from.at(i, j) + row * kLanes, from.matrix_step),
                  adds ? scratch.grid() : taps);
        for (int y = 0; adds && y < height; ++y) {
          for (int x = 0; x < width; ++x)
            accumulate(load(d, scratch.grid().at(y, x)), d, taps.at(y, x));
        }
      }
    }
  }
}

}  // namespace cnnbench::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnnbench::cpu::simd {

HWY_EXPORT(gather_tiles);
HWY_EXPORT(scatter_tiles);
HWY_EXPORT(expand_weights);
HWY_EXPORT(reduce_weights);

void gather_tiles(const tiled::Tiles& from, bool inputs, Range tiles, Range channels,
                  const Blocks& to) {
  HWY_DYNAMIC_DISPATCH(gather_tiles)(from, inputs, tiles, channels, to);
}

void scatter_tiles(const Blocks& from, Range tiles, Range channels, const tiled::Tiles& to,
                   const Finish& finish) {
  HWY_DYNAMIC_DISPATCH(scatter_tiles)(from, tiles, channels, to, finish);
}

void expand_weights(const Taps& from, Range rows, Range columns, const Blocks& to) {
  HWY_DYNAMIC_DISPATCH(expand_weights)(from, rows, columns, to);
}

void reduce_weights(const Blocks& from, Range rows, Range columns, const Taps& to,
                    bool accumulate) {
  HWY_DYNAMIC_DISPATCH(reduce_weights)(from, rows, columns, to, accumulate);
}

}  // namespace cnnbench::cpu::simd
#endif
