#include "backend/cpu/selection.hpp"

#include "backend/cpu/kernels/kernels.hpp"
#include "backend/cpu/onednn/linear.hpp"

namespace cnnbench::cpu {

Selection::Selection(const Plan& plan, const Forced& forced)
    : plan_(plan), block_(choose_block(plan, forced.block)) {}

std::map<int, dnnl::memory::desc> Selection::weight_formats() const {
  std::map<int, dnnl::memory::desc> formats;
  for (const Parameter& parameter : plan_.parameters) {
    if (parameter.role != Role::kWeights) continue;
    formats[parameter.node] = library_weight_format(plan_, parameter.node, block_);
  }
  return formats;
}

KernelPointer Selection::make_kernel(Storage& storage, const Operation& op) const {
  static const std::map<Kind, KernelPointer (*)(Storage&, const Operation&)> kOwn{
      {Kind::kNorm, make_norm},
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
      {Kind::kLoss, make_loss},
      {Kind::kUpdate, make_update}};
  if (const auto own = kOwn.find(op.kind); own != kOwn.end()) return own->second(storage, op);
  return make_library_linear(storage, op, block_);
}

}  // namespace cnnbench::cpu
