#include "engine/backends/cpu/tiled/winograd.hpp"

#include "engine/backends/cpu/tiled/gradient_copies.hpp"
#include "engine/backends/cpu/tiled/transforms.hpp"

namespace cnnbench::cpu::tiled {
namespace {

using simd::Blocks;

/// Room in a thread's workspace for one matrix for each point.
struct Matrices {
  /// Odd numbers of blocks between neighbours spread them over all sets of the cache.
  Matrices(std::int64_t offset, std::int64_t rows, std::int64_t columns, int points)
      : begin(offset),
        block(std::int64_t{simd::lanes()} * simd::lanes()),
        row_step((points | 1) * block),
        column_step((rows | 1) * row_step),
        end(begin + columns * column_step) {}

  Blocks in(float* workspace) const { return {workspace + begin, row_step, column_step, block}; }

  std::int64_t begin;
  std::int64_t block;
  std::int64_t row_step;
  std::int64_t column_step;
  std::int64_t end;
};

/// Any pass, seen as a convolution from `source` to `target`. For the input's gradient these are
/// the two gradients; for the weights' gradient `target` is the output's gradient, and is read.
struct Problem {
  Tiles source;
  Tiles target;
  simd::Taps taps;
  Extents size;
};

Problem describe(const Storage& storage, const Call& call, const Tiling& tiling) {
  const bool for_weights = call.pass == Pass::kWeightGradient;
  const bool reversed = call.pass == Pass::kInputGradient;
  const int source = for_weights ? call.saved_input : call.inputs[0];
  const int target = for_weights ? call.inputs[0] : call.output;
  const Shape& output = storage.plan().shape(target);
  const auto tiles = [&](int buffer) {
    return Tiles{storage.elements(buffer), storage.layout(buffer), tiling, tiling.down(output),
                 tiling.across(output)};
  };
  const auto padding = [&](const Axis& axis) {
    return reversed ? axis.kernel - 1 - axis.pad_before : axis.pad_before;
  };
  const std::int64_t lanes = simd::lanes();
  const std::int64_t row_step = call.window.taps() * lanes * lanes;
  const std::int64_t rows = storage.plan().shape(reversed ? target : source).channels / lanes;
  float* weights = for_weights ? storage.gradient(call.node, Role::kWeights)
                               : storage.parameter(call.node, Role::kWeights);
  Problem problem{tiles(source),
                  tiles(target),
                  {{weights, row_step, rows * row_step, lanes * lanes}, tiling, reversed},
                  product_extents(storage.plan(), call, tiling, simd::lanes())};
  problem.source.top = padding(call.window.rows);
  problem.source.left = padding(call.window.columns);
  return problem;
}

/// How much of its part a thread takes at once.
struct Pieces : Extents {
  Pieces(Extents part, std::int64_t points, std::int64_t lanes) : Extents(part) {
    // What a core may expect of the shared cache, whose size virtual machines misstate.
    constexpr std::int64_t kShared = std::int64_t{4} << 20U;
    const std::int64_t block_bytes = points * lanes * lanes * std::int64_t{sizeof(float)};
    keep_weights = inputs * outputs * block_bytes <= kShared + own_cache_bytes();
    // Otherwise enough tiles to pay for transforming the weights again, which beats reading them
    // from memory.
    tiles = std::min(tiles, (keep_weights ? 64 : 128) / lanes);
    if (keep_weights) return;
    inputs = 128 / lanes;
    outputs = 48 / lanes;
  }

  /// Whether a part's transformed weights are one piece, which then serves all its tiles.
  bool keep_weights;
};

class Winograd : public Kernel {
 public:
  Winograd(const Problem& problem, bool for_weights)
      : problem_(problem),
        points_(problem.taps.tiling.points()),
        division_(problem.size, simd::lanes(), for_weights, omp_get_max_threads()),
        piece_(division_.largest_part(), points_, simd::lanes()),
        inputs_(0, piece_.tiles, divide_up(division_.whole.inputs, division_.parts.inputs),
                points_),
        weights_(inputs_.end, piece_.inputs, piece_.outputs, points_),
        outputs_(weights_.end, piece_.tiles, piece_.outputs, points_) {}

  std::int64_t workspace_bytes() const override {
    return threads() * outputs_.end * std::int64_t{sizeof(float)};
  }

  std::optional<double> imbalance() const override { return division_.imbalance; }

  std::string implementation() const override {
    const auto& [rows, columns] = problem_.taps.tiling;
    return fmt::format("winograd F({}x{}, {}x{}){}", rows.outputs(), columns.outputs(), rows.kernel,
                       columns.kernel, problem_.source.values.bf16 ? " in fp32" : "");
  }

 protected:
  std::int64_t threads() const { return division_.parts.volume(); }
  float* own(std::byte* workspace, std::int64_t thread) const {
    return reinterpret_cast<float*>(workspace) + thread * outputs_.end;
  }

  Problem problem_;
  int points_;
  Division division_;
  Pieces piece_;
  Matrices inputs_;
  Matrices weights_;
  Matrices outputs_;
};

class Convolution final : public Winograd {
 public:
  Convolution(const Problem& problem, simd::Finish finish)
      : Winograd(problem, false), finish_(finish) {}

  void run(std::byte* workspace) override {
    parallel_for(threads(),
                 [&](auto thread) { run_part(division_.part(thread), own(workspace, thread)); });
  }

 private:
  void run_part(const Part& part, float* workspace) const {
    const Blocks x = inputs_.in(workspace);
    const Blocks w = weights_.in(workspace);
    const Blocks y = outputs_.in(workspace);
    for_pieces(part.tiles, piece_.tiles, [&](Range tiles) {
      simd::gather_tiles(problem_.source, true, tiles, part.inputs, x);
      for_pieces(part.outputs, piece_.outputs, [&](Range outputs) {
        for_pieces(part.inputs, piece_.inputs, [&](Range inputs) {
          if (!piece_.keep_weights || tiles.begin == part.tiles.begin) {
            simd::expand_weights(problem_.taps, inputs, outputs, w);
          }
          simd::multiply({x.from(0, inputs.begin), w, y, tiles.size(), outputs.size(),
                          inputs.size(), points_, false, inputs.begin > 0});
        });
        simd::scatter_tiles(y, tiles, outputs, problem_.target, finish_);
      });
    });
  }

  simd::Finish finish_;
};

class WeightGradient final : public Winograd {
 public:
  explicit WeightGradient(const Problem& problem)
      : Winograd(problem, true),
        copies_(problem.taps.blocks.data, division_.whole.outputs * problem.taps.blocks.column_step,
                division_) {}

  std::int64_t workspace_bytes() const override {
    return Winograd::workspace_bytes() + copies_.floats() * std::int64_t{sizeof(float)};
  }

  void run(std::byte* workspace) override {
    copies_.fill_and_sum(own(workspace, threads()), [&](std::int64_t thread, float* gradient) {
      simd::Taps taps = problem_.taps;
      taps.blocks.data = gradient;
      run_part(division_.part(thread), taps, own(workspace, thread));
    });
  }

 private:
  void run_part(const Part& part, const simd::Taps& taps, float* workspace) const {
    const Blocks x = inputs_.in(workspace);
    const Blocks w = weights_.in(workspace);
    const Blocks y = outputs_.in(workspace);
    const bool keeps = piece_.keep_weights;
    for_pieces(part.tiles, piece_.tiles, [&](Range tiles) {
      const bool later = tiles.begin > part.tiles.begin;
      simd::gather_tiles(problem_.source, true, tiles, part.inputs, x);
      for_pieces(part.outputs, piece_.outputs, [&](Range outputs) {
        simd::gather_tiles(problem_.target, false, tiles, outputs, y);
        for_pieces(part.inputs, piece_.inputs, [&](Range inputs) {
          simd::multiply({x.from(0, inputs.begin - part.inputs.begin), y, w, inputs.size(),
                          outputs.size(), tiles.size(), points_, true, keeps && later});
          if (!keeps || tiles.end == part.tiles.end)
            simd::reduce_weights(w, inputs, outputs, taps, !keeps && later);
        });
      });
    });
  }

  GradientCopies copies_;
};

std::vector<Filter> filters_for(const Axis& axis) {
  std::vector<Filter> filters;
  if (axis.stride > 1) return filters;
  if (axis.kernel == 1) filters.emplace_back();
  for (const Filter& filter : kFilters) {
    if (filter.kernel == axis.kernel) filters.push_back(filter);
  }
  return filters;
}

}  // namespace

std::vector<Tiling> winograd_candidates(const Plan& plan, int node, int block) {
  constexpr int kMostTilePoints = 64;  // beyond this the rounding error nears 1e-4
  const Call& call = plan.linear_call(node);
  const auto whole_vectors = [&](int buffer) {
    return layout_of(plan, buffer, block).block % simd::lanes() == 0;
  };
  std::vector<Tiling> candidates;
  if (!plan.graph.nodes[node].is("conv") || simd::lanes() < 4 || call.window.taps() == 1 ||
      !whole_vectors(call.inputs[0]) || !whole_vectors(call.output)) {
    return candidates;
  }
  for (const Filter& rows : filters_for(call.window.rows)) {
    for (const Filter& columns : filters_for(call.window.columns)) {
      if (rows.points * columns.points <= kMostTilePoints) candidates.push_back({rows, columns});
    }
  }
  return candidates;
}

Extents product_extents(const Plan& plan, const Call& call, const Tiling& tiling, int lanes) {
  const bool for_weights = call.pass == Pass::kWeightGradient;
  const Shape& source = plan.shape(for_weights ? call.saved_input : call.inputs[0]);
  const Shape& target = plan.shape(for_weights ? call.inputs[0] : call.output);
  const std::int64_t tiles =
      std::int64_t{plan.recipe.batch_size} * tiling.down(target) * tiling.across(target);
  return {divide_up<std::int64_t>(tiles, lanes), source.channels / lanes, target.channels / lanes};
}

double winograd_cost(const Plan& plan, const Call& call, const Tiling& tiling, int lanes,
                     int threads) {
  const Division division(product_extents(plan, call, tiling, lanes), lanes,
                          call.pass == Pass::kWeightGradient, threads);
  return tiling.points() * division.cost * lanes * lanes * lanes;
}

Tiling choose_tiling(const Plan& plan, const Call& call, const std::vector<Tiling>& candidates,
                     int lanes, int threads) {
  return std::ranges::min(candidates, {}, [&](const Tiling& tiling) {
    return winograd_cost(plan, call, tiling, lanes, threads);
  });
}

KernelPointer make_winograd(Storage& storage, const Call& call, const Tiling& tiling) {
  const Problem problem = describe(storage, call, tiling);
  if (call.pass == Pass::kWeightGradient) return std::make_unique<WeightGradient>(problem);
  const float* bias =
      call.pass == Pass::kForward ? storage.parameter(call.node, Role::kBias) : nullptr;
  return std::make_unique<Convolution>(problem, simd::Finish{bias, call.relu});
}

}  // namespace cnnbench::cpu::tiled
