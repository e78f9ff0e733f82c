#include "engine/backends/gpu/ceilings.hpp"

#include "engine/backends/gpu/queue.hpp"

namespace cnnbench::gpu {
namespace {

/// The first run, which may load code, does not count.
double least_seconds(const Stream& stream, const std::function<void()>& work) {
  constexpr int kRuns = 4;
  work();
  double least = INFINITY;
  for (int run = 0; run < kRuns; ++run) least = std::min(least, time_on(stream, work));
  return least;
}

}  // namespace

// The product grows until it is long enough to time, which on a slow device is soon.
double peak_flops_per_second(Precision precision) {
  constexpr int kLargest = 8192;
  constexpr double kLongEnough = 0.01;
  const Queue queue(precision, false);
  for (int size = 1024;; size *= 2) {
    const std::int64_t bytes = std::int64_t{size} * size * bytes_of(element_of(precision));
    const Memory memory(3 * bytes);
    queue.fill_with_noise(memory.address(), 2 * bytes);
    const Matrix left{memory.address(), size, size};
    const Matrix right{memory.address() + bytes, size, size, true};
    const double seconds = least_seconds(queue.stream(), [&] {
      queue.libraries().multiply(left, right, memory.address() + 2 * bytes);
    });
    if (size == kLargest || seconds > kLongEnough) return 2.0 * size * size * size / seconds;
  }
}

double memory_bytes_per_second() {
  const Queue queue(Precision::kFp32, false);
  const std::int64_t bytes = std::min(std::int64_t{1} << 30U, free_memory() / 4096 * 256);
  const Memory memory(2 * bytes);
  queue.fill_with_noise(memory.address(), bytes);
  const auto copy = [&] {
    queue.stream().start_copy(memory.address() + bytes, memory.address(), bytes);
  };
  return 2.0 * static_cast<double>(bytes) / least_seconds(queue.stream(), copy);
}

double host_to_device_bytes_per_second() {
  constexpr std::int64_t kBytes = 64 << 20;
  const Stream stream(false);
  const PinnedMemory host = pin(kBytes);
  const Memory device(kBytes);
  return kBytes /
         least_seconds(stream, [&] { stream.start_copy(device.address(), host.get(), kBytes); });
}

}  // namespace cnnbench::gpu
