#include "backend/cpu/selection.hpp"

#include "backend/cpu/isa.hpp"
#include "backend/cpu/kernels/kernels.hpp"
#include "backend/cpu/onednn/formats.hpp"
#include "backend/cpu/onednn/linear.hpp"
#include "backend/cpu/simd/product.hpp"
#include "backend/cpu/tiled/dense.hpp"
#include "backend/cpu/tiled/winograd.hpp"

namespace cnnbench::cpu {

Selection::Selection(const Plan& plan, const Forced& forced)
    : plan_(plan), block_(choose_block(plan, forced.block)), forced_(forced) {
  effective_isa();  // before any of our kernels is dispatched
}

bool Selection::own_dense(int node) const {
  return plan_.recipe.kernels == Kernels::kTuned && tiled::suits_own_dense(plan_, node);
}

bool Selection::own_depthwise(int node) const {
  return plan_.recipe.kernels == Kernels::kTuned &&
         plan_.graph.nodes[node].op == Op::kDepthwiseConv;
}

std::vector<tiled::Tiling> Selection::tilings(int node) const {
  if (plan_.recipe.kernels == Kernels::kLibrary) return {};
  std::vector<tiled::Tiling> candidates = tiled::winograd_candidates(plan_, node, block_);
  if (forced_.tiling && std::ranges::count(candidates, *forced_.tiling) > 0)
    return {*forced_.tiling};
  return candidates;
}

std::map<int, dnnl::memory::desc> Selection::weight_formats() const {
  std::map<int, dnnl::memory::desc> formats;
  for (const Parameter& parameter : plan_.parameters) {
    if (parameter.role != Role::kWeights) continue;
    const int node = parameter.node;
    formats[node] = own_depthwise(node) ? plain_weights(plan_, node)
                    : own_dense(node) || !tilings(node).empty()
                        ? blocked_weights(plan_, node, simd::lanes())
                        : library_weight_format(plan_, node, block_);
  }
  return formats;
}

KernelPointer Selection::make_kernel(Storage& storage, const Operation& op) const {
  static const std::map<Kind, KernelPointer (*)(Storage&, const Operation&)> kOwn{
      {Kind::kNorm, make_norm},
      {Kind::kNormReplay, make_norm},
      {Kind::kNormGradient, make_norm_gradient},
      {Kind::kSum, make_sum},
      {Kind::kGate, make_gate},
      {Kind::kMaxPool, make_pooling},
      {Kind::kMaxPoolGradient, make_pooling},
      {Kind::kAvgPool, make_pooling},
      {Kind::kAvgPoolGradient, make_pooling},
      {Kind::kConcat, make_channel_copy},
      {Kind::kSlice, make_channel_copy},
      {Kind::kDropout, make_dropout},
      {Kind::kCurve, make_curve},
      {Kind::kCurveGradient, make_curve},
      {Kind::kMultiply, make_scaling},
      {Kind::kMultiplyGradient, make_scaling},
      {Kind::kLayerScale, make_scaling},
      {Kind::kLayerScaleGradient, make_scaling},
      {Kind::kLayerNorm, make_layer_norm},
      {Kind::kLayerNormGradient, make_layer_norm},
      {Kind::kLoss, make_loss},
      {Kind::kUpdate, make_update}};
  if (const auto own = kOwn.find(op.kind); own != kOwn.end()) return own->second(storage, op);
  if (const auto candidates = tilings(op.node); !candidates.empty()) {
    return tiled::make_winograd(
        storage, op,
        tiled::choose_tiling(plan_, op, candidates, simd::lanes(), omp_get_max_threads()));
  }
  if (own_depthwise(op.node)) return make_depthwise(storage, op);
  if (own_dense(op.node)) return tiled::make_dense(storage, op);
  return make_library_linear(storage, op, block_);
}

}  // namespace cnnbench::cpu
