#include "engine/backends/cpu/simd/pooling.hpp"

#include "engine/backends/cpu/kernels/kernels.hpp"
#include "engine/backends/cpu/team.hpp"

namespace cnnbench::cpu {
namespace {

KernelPointer make_pooling(Storage& storage, const Call& call) {
  const bool maximum = call.is("max_pool");
  const bool backward = call.pass == Pass::kGradient;
  const Layout large = storage.layout(backward ? call.output : call.inputs[0]);
  const auto plane_of = [&](int buffer) {
    const Shape& shape = storage.plan().shape(buffer);
    return Shape{shape.height, shape.width, large.block};
  };
  const simd::Pooling task{.table = {call.window, large.shape, large.block, backward},
                           .source_plane = plane_of(call.inputs[0]),
                           .target_plane = plane_of(call.output),
                           .bf16 = storage.bf16(),
                           .maximum = maximum,
                           .backward = backward,
                           .source = storage.buffer(call.inputs[0]),
                           .target = storage.buffer(call.output),
                           .winners = static_cast<std::uint8_t*>(
                               storage.buffer(backward ? call.saved_input : call.side))};
  const std::int64_t planes = std::int64_t{large.batch} * large.groups();
  const int height = storage.plan().shape(call.output).height;
  return kernel_from([task, planes, height] {
    parallel_for(planes * height, [&](std::int64_t row) {
      simd::pool_row(task, row / height, static_cast<int>(row % height));
    });
  });
}

const KernelFor kPooling({"max_pool", "avg_pool", "global_avg_pool"}, make_pooling);

}  // namespace
}  // namespace cnnbench::cpu
