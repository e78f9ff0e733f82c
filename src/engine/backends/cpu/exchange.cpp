#include "engine/backends/cpu/exchange.hpp"

#include "base/units.hpp"

namespace cnnbench::cpu {

// The largest bucket hides latency, and fits in cache.
Exchange::Exchange(Communicator& ranks, std::span<float> gradients, std::span<float> parameters,
                   bool sharded)
    : ranks_(ranks),
      gradients_{gradients.data(), std::ssize(gradients), DataType::kFloat},
      parameters_{parameters.data(), std::ssize(parameters), DataType::kFloat},
      buckets_(ranks, gradients_, sharded, {.largest = 1 << 20, .grain = 1024}) {}

std::vector<Range> Exchange::own_ranges() const {
  if (!buckets_.sharded()) return {{0, parameters_.size}};
  std::vector<Range> own;
  for (const auto& [begin, size, owner] : buckets_.all()) {
    if (owner == ranks_.rank()) own.push_back({begin, begin + size});
  }
  return own;
}

void Exchange::offer(std::int64_t count) {
  timed([&] { ranks_.group([&] { buckets_.start_due_sums(count); }); });
}

void Exchange::before_update() {
  timed([&] {
    ranks_.group([&] { buckets_.start_remaining_sums(); });
    ranks_.finish();
  });
}

void Exchange::after_update() {
  timed([&] { copy_from_owners(parameters_); });
}

void Exchange::copy_from_owners(ArrayView values) {
  if (!buckets_.sharded()) return;
  buckets_.start_broadcasts(values);
  ranks_.finish();
}

void Exchange::timed(const std::function<void()>& work) {
  const double start = monotonic_seconds();
  work();
  wait_seconds_ += monotonic_seconds() - start;
}

}  // namespace cnnbench::cpu
