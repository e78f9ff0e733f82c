#include "engine/backends/gpu/platform/communicator.hpp"

#include <cstring>
#include <future>
#include <thread>
#include <utility>

#include "base/units.hpp"
#include "engine/backends/gpu/platform/device.hpp"

namespace cnnbench::gpu {
namespace {

constexpr std::int64_t kSmallBytes = 1 << 20;

}  // namespace

GpuCommunicator::GpuCommunicator(const std::string& rendezvous_id, int rank, int count,
                                 double patience, const std::atomic<bool>* given_up)
    : rank_(rank),
      count_(count),
      patience_(patience),
      given_up_(given_up),
      small_(kSmallBytes),
      staging_(pin(kSmallBytes)),
      communicator_(connect_in_time(rendezvous_id)) {}

std::string GpuCommunicator::reason_to_give_up(double waited) const {
  if (given_up_ != nullptr && *given_up_) return "another GPU failed";
  return waited > patience_ ? "it was stuck for " + format_duration(patience_) : "";
}

// The library's call cannot be interrupted, so it gets a thread that can be left behind.
Handle GpuCommunicator::connect_in_time(const std::string& rendezvous_id) const {
  std::packaged_task<Handle()> task([=, gpu = current_gpu(), rank = rank_, count = count_] {
    use_gpu(gpu);
    return connect(rendezvous_id, rank, count);
  });
  std::future<Handle> joined = task.get_future();
  std::thread(std::move(task)).detach();
  const double start = monotonic_seconds();
  while (joined.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (const std::string cause = reason_to_give_up(monotonic_seconds() - start); !cause.empty())
      throw WaitError(WaitError::kUnknownRank,
                      fmt::format("rank {} could not join the other GPUs: {}", rank_, cause));
  }
  return joined.get();
}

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

void GpuCommunicator::wait_for(const Timestamp& moment, const std::optional<OwnWork>& own) {
  double waited = 0;
  for (double last = monotonic_seconds(); !moment.reached();) {
    // A longer gap means that the job was suspended.
    const double now = monotonic_seconds();
    waited += std::min(1.0, now - std::exchange(last, now));
    const bool hung = own && waited > std::min(own->limit, patience_) && !own->done.reached();
    std::string cause = hung ? "its own GPU was stuck for " + format_duration(waited) : failure();
    if (cause.empty()) cause = reason_to_give_up(waited);
    if (cause.empty()) continue;
    release_();
    communicator_ = {};
    throw WaitError(
        hung ? rank_ : WaitError::kUnknownRank,
        fmt::format("rank {} aborted its exchange with the other GPUs: {}", rank_, cause));
  }
}

}  // namespace cnnbench::gpu
