#pragma once

#include "engine/backends/cpu/team.hpp"
#include "engine/collectives/buckets.hpp"

namespace cnnbench::cpu {

/// Sums the gradients over all ranks during the backward pass, and counts the time lost to that.
class Exchange {
 public:
  Exchange(Communicator& ranks, std::span<float> gradients, std::span<float> parameters,
           bool sharded);

  /// The parameters that this rank must update.
  std::vector<Range> own_ranges() const;

  /// Says that the first `count` gradients are final.
  void offer(std::int64_t count);
  void before_update();
  void after_update();
  /// Gives every rank the sums that only their owners have.
  void gather_gradients() { copy_from_owners(gradients_); }

  double wait_seconds() const { return wait_seconds_; }
  std::int64_t bytes_per_step() const { return buckets_.bytes_per_step(); }

 private:
  void copy_from_owners(ArrayView values);
  void timed(const std::function<void()>& work);

  Communicator& ranks_;
  ArrayView gradients_;
  ArrayView parameters_;
  GradientBuckets buckets_;
  double wait_seconds_ = 0;
};

}  // namespace cnnbench::cpu
