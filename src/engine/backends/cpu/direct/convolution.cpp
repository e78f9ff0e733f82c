#include <cstring>

#include "engine/backends/cpu/direct/direct.hpp"
#include "engine/backends/cpu/direct/strips.hpp"
#include "engine/backends/cpu/direct/walk.hpp"
#include "engine/backends/cpu/isa.hpp"
#include "engine/backends/cpu/tiled/division.hpp"

namespace cnnbench::cpu::direct {
namespace {

using simd::Blocks;
using simd::kStripRows;
using tiled::Step;

/// A phase, with where its weights are and how threads share it.
struct Product {
  Phase phase;
  tiled::Division division;  ///< of `kStripRows` places by strips
  Blocks weights;
  std::int64_t weights_offset;  ///< in the workspace, in floats
};

class Convolution final : public Kernel {
 public:
  Convolution(const Storage& storage, const Call& call)
      : bf16_(storage.bf16()),
        reversed_(call.pass == Pass::kInputGradient),
        layer_taps_(call.window.taps()),
        weights_(storage.parameter(call.node, Role::kWeights)),
        threads_(omp_get_max_threads()) {
    const std::vector<Phase> phases =
        reversed_ ? input_gradient_phases(storage, call)
                  : std::vector{forward_phase(storage, call.window, call.inputs[0], call.output)};
    const std::int64_t block = lanes_ * lanes_ / (bf16_ ? 2 : 1);
    std::int64_t reached = 0;
    for (const Phase& phase : phases) {
      const std::int64_t depth = phase.source.groups() * phase.source.taps();
      const tiled::Extents size{divide_up<std::int64_t>(phase.target.places(), kStripRows), depth,
                                divide_up(phase.target.groups(), widest_)};
      products_.push_back({phase,
                           {size, lanes_, false, std::ssize(threads_)},
                           {weights_, block, depth * block},
                           prepared_floats_});
      if (prepares()) prepared_floats_ += depth * block * phase.target.groups();
      reached += phase.target.places();
    }
    if (reached < storage.plan().pixels(call.output)) {
      cleared_ = {static_cast<std::byte*>(storage.buffer(call.output)),
                  static_cast<std::size_t>(storage.plan().bytes(call.output))};
    }
    if (!reversed_) finish_ = {storage.parameter(call.node, Role::kBias), call.relu};
  }

  void run(std::byte* workspace) override {
    auto* floats = reinterpret_cast<float*>(workspace);
    if (!cleared_.empty()) {
      parallel_ranges(std::ssize(cleared_),
                      [&](Range bytes) { std::memset(&cleared_[bytes.begin], 0, bytes.size()); });
    }
    for (Product& product : products_) {
      if (!prepares()) continue;
      product.weights.data = floats + product.weights_offset;
      prepare(product);
    }
    parallel_for(std::ssize(threads_), [&](std::int64_t thread) {
      for (const Product& product : products_) {
        if (thread >= product.division.parts.volume()) continue;
        run_part(product, product.division.part(thread), threads_[thread],
                 floats + prepared_floats_ + thread * sums_floats());
      }
    });
  }

  std::int64_t workspace_bytes() const override {
    return (prepared_floats_ + std::ssize(threads_) * sums_floats()) * std::int64_t{sizeof(float)};
  }

  std::optional<double> imbalance() const override {
    double most = 1;
    for (const Product& product : products_) most = std::max(most, product.division.imbalance);
    return most;
  }

  std::string implementation() const override { return "direct"; }

 private:
  // Of one step: rows of `kStripRows` places, and blocks of weights under each vector of sums.
  static constexpr std::int64_t kLeastRows = 12;
  static constexpr std::int64_t kMostRows = 32;
  static constexpr std::int64_t kMostDepth = 64;

  bool prepares() const { return reversed_ || bf16_; }
  std::int64_t sums_floats() const { return kMostRows * kStripRows * widest_ * lanes_; }

  void prepare(const Product& product) const {
    const std::vector<int>& taps = product.phase.weight_taps;
    const std::int64_t sources = product.phase.source.groups();
    const std::int64_t targets = product.phase.target.groups();
    parallel_for(sources * targets, [&](std::int64_t stored) {
      const std::int64_t source = reversed_ ? stored / targets : stored % sources;
      const std::int64_t target = reversed_ ? stored % targets : stored / sources;
      for (std::int64_t i = 0; i < std::ssize(taps); ++i) {
        simd::prepare_weights(weights_ + (stored * layer_taps_ + taps[i]) * lanes_ * lanes_,
                              reversed_, bf16_,
                              product.weights.at(source * std::ssize(taps) + i, target));
      }
    });
  }

  void run_part(const Product& product, const tiled::Part& part, Scratch& own, float* sums) const {
    const Walk& source = product.phase.source;
    const Walk& target = product.phase.target;
    const auto places = [&](const Step& step) {
      return Range{step.outer.begin * kStripRows,
                   std::min(target.places(), step.outer.end * kStripRows)};
    };
    const Range outputs{part.outputs.begin * widest_,
                        std::min(target.groups(), part.outputs.end * widest_)};
    // The sources of some pixels stay in the second-level cache while all strips pass over them.
    const std::int64_t row_bytes = kStripRows * source.groups() * lanes_ * (bf16_ ? 2 : 4);
    const std::int64_t rows =
        std::clamp<std::int64_t>(tiled::own_cache_bytes() / 4 / row_bytes, kLeastRows, kMostRows);
    const std::int64_t depth = std::max<std::int64_t>(1, kMostDepth / source.taps());
    const bool streams_weights =
        outputs.size() * product.weights.column_step * std::int64_t{sizeof(float)} >
        tiled::own_cache_bytes() / 4;
    const auto foresee = [&](const Step& next) {
      for (std::int64_t column = next.middle.begin; streams_weights && column < next.middle.end;
           ++column) {
        own.prefetcher.add(product.weights.at(next.inner.begin * source.taps(), column),
                           next.inner.size() * source.taps() * product.weights.row_step *
                               std::int64_t{sizeof(float)});
      }
      if (next.middle.begin == outputs.begin)
        source.foresee(places(next), next.inner, own.prefetcher);
      if (next.inner.end == source.groups())
        target.foresee(places(next), next.middle, own.prefetcher);
    };
    tiled::for_steps({part.tiles, outputs, {0, source.groups()}}, {rows, widest_, depth},
                     [&](const Step& step, const Step* next) {
                       if (step.middle.begin == outputs.begin && step.inner.begin == 0) {
                         source.locate(places(step), step.outer.size() * kStripRows, own.sources);
                         target.locate(places(step), step.outer.size() * kStripRows, own.targets);
                       }
                       own.prefetcher.clear();
                       if (next != nullptr) foresee(*next);
                       simd::convolve(
                           {places(step).size(), own.sources, own.targets, source.group_bytes(),
                            target.group_bytes(), step.inner, step.middle, product.weights, bf16_,
                            sums, step.inner.end == source.groups(), finish_},
                           own.prefetcher);
                     });
  }

  bool bf16_;
  bool reversed_;
  std::int64_t lanes_ = simd::lanes();
  std::int64_t widest_ = simd::widest_strip(simd::lanes());
  std::int64_t layer_taps_;
  float* weights_;
  simd::Finish finish_;
  std::vector<Product> products_;
  std::int64_t prepared_floats_ = 0;
  std::span<std::byte> cleared_;  ///< the target, if a stride leaves some of its pixels out
  std::vector<Scratch> threads_;
};

}  // namespace

bool suits(const Plan& plan, int node, int block) {
  const Call& call = plan.linear_call(node);
  const auto whole_vectors = [&](int buffer) {
    const Layout layout = layout_of(plan, buffer, block);
    return layout.block == simd::lanes() ||
           (layout.groups() == 1 && layout.block % simd::lanes() == 0);
  };
  return plan.graph.nodes[node].is("conv") && effective_isa().fma &&
         whole_vectors(call.inputs[0]) && whole_vectors(call.output);
}

KernelPointer make_convolution(Storage& storage, const Call& call) {
  return std::make_unique<Convolution>(storage, call);
}

}  // namespace cnnbench::cpu::direct
