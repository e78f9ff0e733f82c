#include <cstring>
#include <numeric>

#include "engine/backends/cpu/kernels/kernels.hpp"
#include "engine/backends/cpu/team.hpp"

namespace cnnbench::cpu {
namespace {

/// Output channel `c` is input channel `c + shift`, or zero if there is none.
void shift_channels(const Storage& storage, const Call& call, int shift) {
  const Layout from = storage.layout(call.inputs[0]);
  const Layout to = storage.layout(call.output);
  const std::int64_t size = storage.plan().options.element_bytes;
  // So many channels lie together in both tensors, though the padding may split a block.
  const int run = std::gcd(std::gcd(from.block, to.block), shift);
  const auto* source = static_cast<const std::byte*>(storage.buffer(call.inputs[0]));
  auto* target = static_cast<std::byte*>(storage.buffer(call.output));
  parallel_for(std::int64_t{to.batch} * to.groups(), [&](std::int64_t plane) {
    const std::int64_t image = plane / to.groups();
    const std::int64_t first = plane % to.groups() * to.block;
    std::memset(target + to.offset(image, 0, first) * size, 0, to.plane_size() * size);
    const std::int64_t end = std::min<std::int64_t>(first + to.block, from.shape.channels - shift);
    for (std::int64_t c = std::max<std::int64_t>(first, -shift); c < end; c += run) {
      const std::byte* read = source + from.offset(image, 0, c + shift) * size;
      std::byte* written = target + to.offset(image, 0, c) * size;
      for (std::int64_t pixel = 0; pixel < to.shape.pixels(); ++pixel)
        std::memcpy(written + pixel * to.block * size, read + pixel * from.block * size,
                    run * size);
    }
  });
}

KernelPointer make_pad_channels(Storage& storage, const Call& call) {
  const auto before = static_cast<int>(storage.plan().graph.nodes[call.node].attribute("before"));
  const int shift = call.is_gradient() ? before : -before;
  return kernel_from([&storage, &call, shift] { shift_channels(storage, call, shift); });
}

const KernelFor kPadChannels({"pad_channels"}, make_pad_channels);

}  // namespace
}  // namespace cnnbench::cpu
