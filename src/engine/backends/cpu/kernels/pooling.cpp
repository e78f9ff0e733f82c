#include "engine/backends/cpu/simd/pooling.hpp"

#include "engine/backends/cpu/kernels/kernels.hpp"
#include "engine/backends/cpu/team.hpp"

namespace cnnbench::cpu {

KernelPointer make_pooling(Storage& storage, const Operation& op) {
  const bool maximum = op.kind == Kind::kMaxPool || op.kind == Kind::kMaxPoolGradient;
  const bool backward = op.kind == Kind::kMaxPoolGradient || op.kind == Kind::kAvgPoolGradient;
  const Layout large = storage.layout(backward ? op.output : op.inputs[0]);
  const auto plane_of = [&](int buffer) {
    const Shape& shape = storage.plan().shape(buffer);
    return Shape{shape.height, shape.width, large.block};
  };
  const simd::Pooling task{
      .table = {op.window, large.shape, large.block, backward},
      .source_plane = plane_of(op.inputs[0]),
      .target_plane = plane_of(op.output),
      .bf16 = storage.bf16(),
      .maximum = maximum,
      .backward = backward,
      .source = storage.buffer(op.inputs[0]),
      .target = storage.buffer(op.output),
      .winners = static_cast<std::uint8_t*>(storage.buffer(backward ? op.saved_input : op.side))};
  const std::int64_t planes = std::int64_t{large.batch} * large.groups();
  const int height = storage.plan().shape(op.output).height;
  return kernel_from([task, planes, height] {
    parallel_for(planes * height, [&](std::int64_t row) {
      simd::pool_row(task, row / height, static_cast<int>(row % height));
    });
  });
}

}  // namespace cnnbench::cpu
