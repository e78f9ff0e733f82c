#pragma once

#include <cstdint>
#include <vector>

#include "engine/collectives/communicator.hpp"

namespace cnnbench {

/// Sums a flat array of gradients over all ranks, bucket by bucket, while the backward pass fills
/// it.
class GradientExchange {
 public:
  struct Bucket {
    std::int64_t begin;
    std::int64_t size;
    int owner;
  };

  /// If `sharded`, only a bucket's owner gets its sum, updates it, and sends the parameters back.
  GradientExchange(Communicator& ranks, std::span<float> gradients, std::span<float> parameters,
                   bool sharded);

  /// The buckets that this rank must update.
  std::vector<Bucket> own_buckets() const;

  /// Says that the first `count` gradients are final.
  void offer(std::int64_t count);
  void before_update();
  void after_update();
  /// Gives every rank the sums that only their owners have.
  void gather_gradients();

  double wait_seconds() const { return wait_seconds_; }
  /// The size of what is summed and sent back, whatever route the library takes.
  std::int64_t bytes_per_step() const {
    return (sharded_ ? 2 : 1) * static_cast<std::int64_t>(gradients_.size_bytes());
  }

 private:
  void copy_from_owners(std::span<float> values);

  Communicator& ranks_;
  std::span<float> gradients_;
  std::span<float> parameters_;
  bool sharded_;
  std::vector<Bucket> buckets_;
  std::size_t started_ = 0;
  double wait_seconds_ = 0;
};

}  // namespace cnnbench
