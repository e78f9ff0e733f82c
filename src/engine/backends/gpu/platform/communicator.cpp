#include "engine/backends/gpu/platform/communicator.hpp"

#include "base/units.hpp"

namespace cnnbench::gpu {
namespace {

constexpr std::int64_t kSmallBytes = 1 << 20;

std::string describe(ncclResult_t result) {
  return fmt::format("{} {}", ncclGetErrorString(result), ncclGetLastError(nullptr));
}

void check(ncclResult_t result, std::string_view action) {
  if (result != ncclSuccess) throw Error("NCCL could not {}: {}", action, describe(result));
}

}  // namespace

std::string make_rendezvous_id() {
  ncclUniqueId id{};
  check(ncclGetUniqueId(&id), "make an id");
  return {id.internal, sizeof(id.internal)};
}

std::string nccl_version() {
  int version = 0;
  check(ncclGetVersion(&version), "tell its version");
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

GpuCommunicator::GpuCommunicator(const std::string& rendezvous_id, int rank, int count,
                                 double patience)
    : rank_(rank),
      count_(count),
      patience_(patience),
      small_(kSmallBytes),
      staging_(pin(kSmallBytes)) {
  ncclUniqueId id{};
  rendezvous_id.copy(id.internal, sizeof(id.internal));
  ncclComm_t communicator = nullptr;
  check(ncclCommInitRank(&communicator, count, id, rank), "join the other GPUs");
  communicator_.reset(communicator);
}

void GpuCommunicator::sum(Address values, std::int64_t size, ncclDataType_t type) const {
  check(ncclAllReduce(values, values, size, type, ncclSum, communicator_.get(), stream_.get()),
        "sum");
}

void GpuCommunicator::sum_at(int owner, Address values, std::int64_t size,
                             ncclDataType_t type) const {
  check(ncclReduce(values, values, size, type, ncclSum, owner, communicator_.get(), stream_.get()),
        "sum");
}

void GpuCommunicator::copy_from(int owner, Address values, std::int64_t size,
                                ncclDataType_t type) const {
  check(ncclBroadcast(values, values, size, type, owner, communicator_.get(), stream_.get()),
        "broadcast");
}

void GpuCommunicator::together(const std::function<void()>& work) {
  check(ncclGroupStart(), "begin a group");
  work();
  check(ncclGroupEnd(), "end a group");
}

// Through pinned memory, since a copy to any other would block behind a stuck collective.
void GpuCommunicator::sum(std::span<double> values) {
  const auto bytes = static_cast<std::int64_t>(values.size_bytes());
  std::memcpy(staging_.get(), values.data(), bytes);
  stream_.start_copy(small_.address(), staging_.get(), bytes);
  sum(small_.address(), std::ssize(values), ncclDouble);
  stream_.start_copy(staging_.get(), small_.address(), bytes);
  finish();
  std::memcpy(values.data(), staging_.get(), bytes);
}

std::string GpuCommunicator::text_of_first(std::string text) {
  if (std::ssize(text) >= kSmallBytes) throw Error("{} bytes are too many to share", text.size());
  text.resize(kSmallBytes);
  stream_.copy(small_.address(), text.data(), kSmallBytes);
  copy_from(0, small_.address(), kSmallBytes, ncclChar);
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
    sum(values.address(), kBytes / sizeof(float), ncclFloat);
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
    ncclResult_t state = ncclSuccess;
    check(ncclCommGetAsyncError(communicator_.get(), &state), "report its state");
    if (state == ncclSuccess && !given_up_ && monotonic_seconds() < deadline) continue;
    const std::string cause = state != ncclSuccess ? describe(state)
                              : given_up_          ? "another GPU failed"
                                          : "it was stuck for " + format_duration(patience_);
    release_();
    communicator_.reset();
    throw Error("rank {} aborted its exchange with the other GPUs: {}", rank_, cause);
  }
}

}  // namespace cnnbench::gpu
