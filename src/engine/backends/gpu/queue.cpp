#include "engine/backends/gpu/queue.hpp"

#include <algorithm>

namespace cnnbench::gpu {

Queue::Queue(Precision precision, bool urgent)
    : precision_(precision), stream_(urgent), scratch_(scratch_bytes(card_.multiprocessors)) {
  stream_.clear(scratch_);
  libraries_.emplace(precision, stream_, blas_workspace_.address());
}

void Queue::launch(const Kernel& kernel) const {
  gpu::launch(kernel, element_of(precision_), {stream_, card_.multiprocessors, scratch_.address()});
}

void Queue::fill_with_noise(Address memory, std::int64_t bytes, int stream) const {
  constexpr std::int64_t kLargestPart = std::int64_t{1} << 35U;  // whose rows an int can count
  for (std::int64_t done = 0; done + kPackBytes <= bytes; done += kLargestPart) {
    const std::int64_t packs = std::min(kLargestPart, bytes - done) / kPackBytes;
    launch(Noise{flat_extent(packs), packs, memory + done, stream});
  }
}

void Queue::resize_workspace(std::int64_t bytes) {
  stream_.synchronise();
  workspace_ = {};
  workspace_ = Memory(bytes);
}

Action own_action(std::vector<Kernel> kernels) {
  return {kOwnKernels, [kernels = std::move(kernels)](const Queue& queue) {
            for (const Kernel& kernel : kernels) queue.launch(kernel);
          }};
}

Action followed_by(Action first, Action second) {
  return {std::move(first.name),
          [start = std::move(first.run), end = std::move(second.run)](const Queue& queue) {
            start(queue);
            end(queue);
          },
          std::max(first.workspace_bytes, second.workspace_bytes)};
}

}  // namespace cnnbench::gpu
