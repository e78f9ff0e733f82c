#include "engine/backends/cpu/simd/depthwise.hpp"

#include "base/units.hpp"
#include "engine/backends/cpu/kernels/kernels.hpp"
#include "engine/backends/cpu/simd/product.hpp"

namespace cnnbench::cpu {
namespace {

class Depthwise final : public Kernel {
 public:
  Depthwise(const Storage& storage, const Call& call) : pass_(call.pass) {
    const bool forward = pass_ == Pass::kForward;
    const int in = forward                         ? call.inputs[0]
                   : pass_ == Pass::kInputGradient ? call.output
                                                   : call.saved_input;
    const int out = forward ? call.output : call.inputs[0];
    in_ = {storage.elements(in), storage.layout(in)};
    out_ = {storage.elements(out), storage.layout(out)};
    layer_ = {in_.layout.shape, out_.layout.shape, call.window};
    weights_ = sums() ? storage.gradient(call.node, Role::kWeights)
                      : storage.parameter(call.node, Role::kWeights);
    bias_ = storage.parameter(call.node, Role::kBias);
    const int block = std::min(in_.layout.block, out_.layout.block);
    for (int c = 0; c < layer_.in.channels;) {
      const int count = c % block + simd::lanes() <= block ? simd::lanes() : 1;
      vectors_.push_back({c, c + count});
      c += count;
    }
  }

  // Each image's gradient is kept apart and added afterwards, so that any thread may take any.
  void run(std::byte* workspace) override {
    auto* by_image = reinterpret_cast<float*>(workspace) + threads_ * scratch_size();
    const auto pass = pass_ == Pass::kForward ? simd::depthwise_forward
                      : sums()                ? simd::depthwise_weight_gradient
                                              : simd::depthwise_input_gradient;
    parallel_for(in_.layout.batch * std::ssize(vectors_), [&](std::int64_t item) {
      const std::int64_t image = item / std::ssize(vectors_);
      const Range channels = vectors_[item % std::ssize(vectors_)];
      float* weights = sums() ? by_image + image * weight_count() : weights_;
      pass(layer_, {static_cast<int>(channels.size()), in_.plane(image, channels.begin),
                    out_.plane(image, channels.begin), weights + channels.begin,
                    bias_ != nullptr ? bias_ + channels.begin : nullptr,
                    reinterpret_cast<float*>(workspace) + omp_get_thread_num() * scratch_size()});
    });
    if (sums()) add_rows(by_image, in_.layout.batch, weight_count(), weights_);
  }

  std::int64_t workspace_bytes() const override {
    return (threads_ * scratch_size() + (sums() ? in_.layout.batch * weight_count() : 0)) *
           std::int64_t{sizeof(float)};
  }

  std::string implementation() const override { return "framed depthwise"; }

 private:
  struct Side {
    Elements values;
    Layout layout;

    simd::Plane plane(std::int64_t image, std::int64_t channel) const {
      return {values, layout.offset(image, 0, channel), layout.block};
    }
  };

  bool sums() const { return pass_ == Pass::kWeightGradient; }
  std::int64_t weight_count() const {
    return std::int64_t{layer_.window.taps()} * layer_.in.channels;
  }
  std::int64_t scratch_size() const { return round_up<std::int64_t>(layer_.scratch_size(), 16); }

  Pass pass_;
  int threads_ = omp_get_max_threads();
  Side in_;
  Side out_;
  simd::Depthwise layer_;
  float* weights_;
  const float* bias_;
  std::vector<Range> vectors_;
};

}  // namespace

KernelPointer make_depthwise(Storage& storage, const Call& call) {
  return std::make_unique<Depthwise>(storage, call);
}

}  // namespace cnnbench::cpu
