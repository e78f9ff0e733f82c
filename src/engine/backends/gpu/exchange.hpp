#pragma once

#include "engine/backends/gpu/platform/communicator.hpp"
#include "engine/backends/gpu/storage.hpp"
#include "engine/collectives/buckets.hpp"

namespace cnnbench::gpu {

/// Sums the gradients over all ranks: the weights' bucket by bucket during the backward pass, and
/// the few others at its end.
class Exchange {
 public:
  Exchange(const Storage& storage, GpuCommunicator& ranks, bool sharded);

  Shard shard() const;

  /// Says that the gradient of this node's weights is the last work on `from`.
  void offer(int node, const Stream& from);
  /// Each of these comes after the work on `stream`, and before any that follows.
  void finish(const Stream& stream);
  void share_overflow(const Stream& stream);
  void share_weights(const Stream& stream);
  /// Gives every rank the sums and the fp32 weights that only their owners have.
  void gather(const Stream& stream);

  std::int64_t bytes_per_step() const;
  std::int64_t own_bytes() const { return wide_.bytes(); }

 private:
  ArrayView weights_at(void* start) const;
  ArrayView vector_gradients() const;
  void between(const Stream& stream, const std::function<void()>& work);

  /// These two take the weights' gradients from `summed_` to `end`.
  void convert(std::int64_t end, bool back) const;
  void sum_up_to(std::int64_t end, const Stream& from, const std::function<void()>& starts);

  const Storage& storage_;
  GpuCommunicator& ranks_;
  int multiprocessors_ = current_card().multiprocessors;
  Memory wide_;  ///< where 16-bit gradients are summed in fp32, if they are
  std::int64_t summed_ = 0;
  GradientBuckets buckets_;
  StreamEvent event_;
};

}  // namespace cnnbench::gpu
