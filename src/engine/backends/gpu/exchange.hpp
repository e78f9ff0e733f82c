#pragma once

#include "engine/backends/gpu/platform/communicator.hpp"
#include "engine/backends/gpu/storage.hpp"

namespace cnnbench::gpu {

/// Sums the gradients over all ranks: the weights' bucket by bucket during the backward pass, and
/// the few others at its end.
class Exchange {
 public:
  /// If `sharded`, only a bucket's owner gets its sum, updates it, and sends the weights back.
  Exchange(const Storage& storage, const GpuCommunicator& ranks, bool sharded);

  Shard shard() const;

  /// Says that the gradient of this node's weights is the last work on `from`.
  void offer(int node, const Stream& from);
  /// Each of these comes after the work on `stream`, and before any that follows.
  void finish(const Stream& stream);
  void share_overflow(const Stream& stream);
  void share_weights(const Stream& stream);
  /// Gives every rank the sums and the fp32 weights that only their owners have.
  void gather(const Stream& stream);

  /// The size of what is summed and sent back, whatever route the library takes.
  std::int64_t bytes_per_step() const;

 private:
  /// Calls `visit(owner, address, size)` for the buckets of `weights` in a range of elements.
  template <class Visit>
  void for_each_bucket(Address weights, std::int64_t begin, std::int64_t end, Visit visit) const;
  void send_until(std::int64_t end);
  void between(const Stream& stream, const std::function<void()>& work);

  const Storage& storage_;
  const GpuCommunicator& ranks_;
  bool sharded_;
  DataType type_;
  std::int64_t bucket_size_;
  std::int64_t sent_ = 0;
  StreamEvent event_;
};

}  // namespace cnnbench::gpu
