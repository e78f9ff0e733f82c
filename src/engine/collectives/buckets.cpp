#include "engine/collectives/buckets.hpp"

#include <algorithm>

#include "base/units.hpp"

namespace cnnbench {

GradientBuckets::GradientBuckets(Communicator& ranks, ArrayView gradients, bool sharded,
                                 Sizes sizes)
    : ranks_(ranks), gradients_(gradients), sharded_(sharded) {
  const std::int64_t share = gradients.size / (sharded ? ranks.ranks() : 1);
  bucket_size_ = std::min(sizes.largest, round_up(share + 1, sizes.grain));
  for (std::int64_t begin = 0; begin < gradients.size; begin += bucket_size_) {
    const auto owner = static_cast<int>(std::ssize(buckets_) % ranks.ranks());
    buckets_.push_back({begin, std::min(bucket_size_, gradients.size - begin), owner});
  }
}

bool GradientBuckets::is_due(std::int64_t count) const {
  return started_ < buckets_.size() && buckets_[started_].begin + buckets_[started_].size <= count;
}

void GradientBuckets::start_due_sums(std::int64_t count) {
  for (; is_due(count); ++started_) {
    const auto [begin, size, owner] = buckets_[started_];
    const ArrayView part = gradients_.part(begin, size);
    sharded_ ? ranks_.start_reduce(owner, part) : ranks_.start_all_reduce(part);
  }
}

void GradientBuckets::start_remaining_sums() {
  start_due_sums(gradients_.size);
  started_ = 0;
}

void GradientBuckets::start_broadcasts(ArrayView values) const {
  for (const auto& [begin, size, owner] : buckets_)
    ranks_.start_broadcast(owner, values.part(begin, size));
}

}  // namespace cnnbench
