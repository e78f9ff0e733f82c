#include "engine/backends/gpu/platform/communicator.hpp"

#include <cstring>

#include "base/units.hpp"

namespace cnnbench::gpu {
namespace {

constexpr std::int64_t kSmallBytes = 1 << 20;

}  // namespace

GpuCommunicator::GpuCommunicator(const std::string& rendezvous_id, int rank, int count,
                                 double patience)
    : rank_(rank),
      count_(count),
      patience_(patience),
      small_(kSmallBytes),
      staging_(pin(kSmallBytes)),
      communicator_(connect(rendezvous_id, rank, count)) {}

// Through pinned memory, since a copy to any other would block behind a stuck collective.
void GpuCommunicator::sum(std::span<double> values) {
  const auto bytes = static_cast<std::int64_t>(values.size_bytes());
  std::memcpy(staging_.get(), values.data(), bytes);
  stream_.start_copy(small_.address(), staging_.get(), bytes);
  start_all_reduce({small_.address(), std::ssize(values), DataType::kDouble});
  stream_.start_copy(staging_.get(), small_.address(), bytes);
  finish();
  std::memcpy(values.data(), staging_.get(), bytes);
}

std::string GpuCommunicator::text_of_first(std::string text) {
  if (std::ssize(text) >= kSmallBytes) throw Error("{} bytes are too many to share", text.size());
  text.resize(kSmallBytes);
  stream_.copy(small_.address(), text.data(), kSmallBytes);
  start_broadcast(0, {small_.address(), kSmallBytes, DataType::kChar});
  stream_.start_copy(staging_.get(), small_.address(), kSmallBytes);
  finish();
  return static_cast<const char*>(staging_.get());
}

double GpuCommunicator::measure_bandwidth() {
  constexpr std::int64_t kBytes = 64 << 20;
  constexpr int kRuns = 4;
  const Memory values(kBytes);
  const Timestamp start;
  const Timestamp end;
  stream_.clear(values);
  for (int run = 0; run <= kRuns; ++run) {
    start_all_reduce({values.address(), kBytes / sizeof(float), DataType::kFloat});
    if (run == 0) start.take(stream_);  // the first connects, and waits for the last rank
  }
  end.take(stream_);
  wait_for(end);
  return kRuns * kBytes / end.seconds_since(start);
}

void GpuCommunicator::finish() {
  const Timestamp end;
  end.take(stream_);
  wait_for(end);
}

void GpuCommunicator::wait_for(const Timestamp& moment) {
  const double deadline = monotonic_seconds() + patience_;
  while (!moment.reached()) {
    std::string cause = failure();
    if (cause.empty() && !given_up_ && monotonic_seconds() < deadline) continue;
    if (cause.empty())
      cause = given_up_ ? "another GPU failed" : "it was stuck for " + format_duration(patience_);
    release_();
    communicator_ = {};
    throw Error("rank {} aborted its exchange with the other GPUs: {}", rank_, cause);
  }
}

}  // namespace cnnbench::gpu
