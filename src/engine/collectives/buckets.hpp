#pragma once

#include <vector>

#include "engine/collectives/communicator.hpp"

namespace cnnbench {

/// Cuts a flat array of gradients into buckets, so that the first can be summed over all ranks
/// while the backward pass fills the rest.
class GradientBuckets {
 public:
  struct Bucket {
    std::int64_t begin;
    std::int64_t size;
    int owner;
  };
  struct Sizes {
    std::int64_t largest;
    std::int64_t grain;  ///< divides the size of every bucket but the last
  };

  /// If `sharded`, only a bucket's owner gets its sum, updates it, and sends the parameters back.
  GradientBuckets(Communicator& ranks, ArrayView gradients, bool sharded, Sizes sizes);

  const std::vector<Bucket>& all() const { return buckets_; }
  std::int64_t bucket_size() const { return bucket_size_; }
  bool sharded() const { return sharded_; }
  /// The size of what is summed and sent back, whatever route the library takes.
  std::int64_t bytes_per_step() const { return (sharded_ ? 2 : 1) * gradients_.bytes(); }

  /// Whether the first `count` gradients fill a bucket whose sum has not been started.
  bool is_due(std::int64_t count) const;
  void start_due_sums(std::int64_t count);
  /// Once in each step, as its last sums.
  void start_remaining_sums();
  /// From each bucket's owner, in an array that is laid out as the gradients are.
  void start_broadcasts(ArrayView values) const;

 private:
  Communicator& ranks_;
  ArrayView gradients_;
  bool sharded_;
  std::int64_t bucket_size_;
  std::vector<Bucket> buckets_;
  std::size_t started_ = 0;
};

}  // namespace cnnbench
