#include <cstring>

#include "engine/backends/cpu/kernels/kernels.hpp"
#include "engine/backends/cpu/team.hpp"

namespace cnnbench::cpu {
namespace {

/// Copies between a whole tensor and a part of it that starts at `first_channel`.
void copy_part(const Storage& storage, int whole, int part, int first_channel, bool into_whole) {
  const Layout outer = storage.layout(whole);
  const Layout inner = storage.layout(part);
  const std::int64_t size = storage.plan().options.element_bytes;
  // What lies together in both: one plane of a blocked tensor, or one pixel in NHWC.
  const bool by_plane = outer.block == inner.block;
  const std::int64_t pieces = by_plane ? inner.groups() : inner.shape.pixels();
  const std::int64_t length = by_plane ? inner.plane_size() : inner.shape.channels;
  auto* whole_bytes = static_cast<std::byte*>(storage.buffer(whole));
  auto* part_bytes = static_cast<std::byte*>(storage.buffer(part));
  parallel_for(inner.batch * pieces, [&](std::int64_t i) {
    const std::int64_t piece = i % pieces;
    const std::int64_t offset =
        by_plane ? outer.offset(i / pieces, 0, first_channel + piece * inner.block)
                 : outer.offset(i / pieces, piece, first_channel);
    std::byte* in_whole = whole_bytes + offset * size;
    std::byte* in_part = part_bytes + i * length * size;
    std::memcpy(into_whole ? in_whole : in_part, into_whole ? in_part : in_whole, length * size);
  });
}

KernelPointer make_channel_copy(Storage& storage, const Call& call) {
  return kernel_from([&storage, &call] {
    if (call.pass == Pass::kGradient) {
      return copy_part(storage, call.inputs[0], call.output, call.first_channel, false);
    }
    int first_channel = 0;
    for (const int input : call.inputs) {
      copy_part(storage, call.output, input, first_channel, true);
      first_channel += storage.plan().shape(input).channels;
    }
  });
}

const KernelFor kChannelCopy({"concat"}, make_channel_copy);

}  // namespace
}  // namespace cnnbench::cpu
