#include "engine/backends/cpu/exchange.hpp"

#include <algorithm>

#include "base/units.hpp"

namespace cnnbench {

GradientExchange::GradientExchange(Communicator& ranks, std::span<float> gradients,
                                   std::span<float> parameters, bool sharded)
    : ranks_(ranks), gradients_(gradients), parameters_(parameters), sharded_(sharded) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 20U;  // hides latency, and fits in cache
  constexpr std::int64_t kGrain = 1024;
  const std::int64_t total = std::ssize(gradients);
  const std::int64_t size =
      sharded ? std::min(kLargest, round_up(total / ranks.ranks() + 1, kGrain)) : kLargest;
  for (std::int64_t begin = 0; begin < total; begin += size) {
    buckets_.push_back(
        {begin, std::min(size, total - begin), static_cast<int>(begin / size % ranks.ranks())});
  }
}

std::vector<GradientExchange::Bucket> GradientExchange::own_buckets() const {
  if (!sharded_) return {{0, std::ssize(gradients_), ranks_.rank()}};
  std::vector<Bucket> own = buckets_;
  std::erase_if(own, [&](const Bucket& bucket) { return bucket.owner != ranks_.rank(); });
  return own;
}

void GradientExchange::offer(std::int64_t count) {
  const double start = monotonic_seconds();
  for (; started_ < buckets_.size() && buckets_[started_].begin + buckets_[started_].size <= count;
       ++started_) {
    const Bucket& bucket = buckets_[started_];
    const std::span<float> values = gradients_.subspan(bucket.begin, bucket.size);
    sharded_ ? ranks_.start_sum_at(bucket.owner, values) : ranks_.start_sum(values);
  }
  ranks_.progress();
  wait_seconds_ += monotonic_seconds() - start;
}

void GradientExchange::before_update() {
  offer(std::ssize(gradients_));
  const double start = monotonic_seconds();
  ranks_.finish();
  started_ = 0;
  wait_seconds_ += monotonic_seconds() - start;
}

void GradientExchange::after_update() {
  if (!sharded_) return;
  const double start = monotonic_seconds();
  copy_from_owners(parameters_);
  wait_seconds_ += monotonic_seconds() - start;
}

void GradientExchange::gather_gradients() {
  if (sharded_) copy_from_owners(gradients_);
}

void GradientExchange::copy_from_owners(std::span<float> values) {
  for (const Bucket& bucket : buckets_)
    ranks_.start_copy_from(bucket.owner, values.subspan(bucket.begin, bucket.size));
  ranks_.finish();
}

}  // namespace cnnbench
