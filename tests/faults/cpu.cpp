#include "engine/backends/cpu/selection.hpp"
#include "engine/backends/cpu/transfer.hpp"
#include "faults/planted.hpp"

namespace cnnbench::cpu {
namespace {

class Faulty final : public Kernel {
 public:
  Faulty(KernelPointer kernel, Storage& storage, const Call& call)
      : kernel_(std::move(kernel)), storage_(storage), call_(call), planted_(storage.plan()) {}

  void run(std::byte* workspace) override {
    const int id = planted_.weights();
    const std::span weights(storage_.parameter(planted_.node(), Role::kWeights),
                            storage_.map().formats[id].get_size() / sizeof(float));
    std::vector<float> before;
    if (planted_.skips(call_) || planted_.spoils_gradient(call_))
      before.assign(weights.begin(), weights.end());
    kernel_->run(workspace);
    if (planted_.spoils_gradient(call_)) {
      // Only the weights can be written from the graph's order, so it goes by way of them.
      float* gradient = storage_.gradient(planted_.node(), Role::kWeights);
      write_parameter(storage_, id, planted_.spoil(read_parameter(storage_, id, gradient)));
      std::ranges::copy(weights, gradient);
    }
    std::ranges::copy(before, weights.begin());
    if (!planted_.halves_output(call_)) return;
    const Elements output = storage_.elements(call_.output);
    for (std::int64_t i = 0; i < storage_.plan().elements(call_.output); ++i)
      output.set(i, output.get(i) / 2);
  }

  std::int64_t workspace_bytes() const override { return kernel_->workspace_bytes(); }

 private:
  KernelPointer kernel_;
  Storage& storage_;
  const Call& call_;
  testing::Planted planted_;
};

}  // namespace

KernelPointer sound_kernel(const Selection* self, Storage& storage,
                           const Call& call) asm("__real_" WRAPPED);
KernelPointer faulty_kernel(const Selection* self, Storage& storage,
                            const Call& call) asm("__wrap_" WRAPPED);

KernelPointer faulty_kernel(const Selection* self, Storage& storage, const Call& call) {
  return std::make_unique<Faulty>(sound_kernel(self, storage, call), storage, call);
}

}  // namespace cnnbench::cpu
