#include "engine/backends/cpu/selection.hpp"
#include "engine/backends/cpu/transfer.hpp"
#include "faults/planted.hpp"

namespace cnnbench::cpu {
namespace {

class Faulty final : public Kernel {
 public:
  Faulty(KernelPointer kernel, Storage& storage, const Operation& op)
      : kernel_(std::move(kernel)), storage_(storage), op_(op), planted_(storage.plan()) {}

  void run(std::byte* workspace) override {
    const int id = planted_.weights();
    const std::span weights(storage_.parameter(planted_.node(), Role::kWeights),
                            storage_.map().formats[id].get_size() / sizeof(float));
    std::vector<float> before;
    if (planted_.skips(op_) || planted_.spoils_gradient(op_))
      before.assign(weights.begin(), weights.end());
    kernel_->run(workspace);
    if (planted_.spoils_gradient(op_)) {
      // Only the weights can be written from the graph's order, so it goes by way of them.
      float* gradient = storage_.gradient(planted_.node(), Role::kWeights);
      write_parameter(storage_, id, planted_.spoil(read_parameter(storage_, id, gradient)));
      std::ranges::copy(weights, gradient);
    }
    std::ranges::copy(before, weights.begin());
    if (!planted_.halves_output(op_)) return;
    const Elements output = storage_.elements(op_.output);
    for (std::int64_t i = 0; i < storage_.plan().elements(op_.output); ++i)
      output.set(i, output.get(i) / 2);
  }

  std::int64_t workspace_bytes() const override { return kernel_->workspace_bytes(); }

 private:
  KernelPointer kernel_;
  Storage& storage_;
  const Operation& op_;
  testing::Planted planted_;
};

}  // namespace

KernelPointer sound_kernel(const Selection* self, Storage& storage,
                           const Operation& op) asm("__real_" WRAPPED);
KernelPointer faulty_kernel(const Selection* self, Storage& storage,
                            const Operation& op) asm("__wrap_" WRAPPED);

KernelPointer faulty_kernel(const Selection* self, Storage& storage, const Operation& op) {
  return std::make_unique<Faulty>(sound_kernel(self, storage, op), storage, op);
}

}  // namespace cnnbench::cpu
