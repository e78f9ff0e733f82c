#include "engine/backends/gpu/exchange.hpp"

namespace cnnbench::gpu {

// The largest bucket hides latency, and leaves little for the end.
Exchange::Exchange(const Storage& storage, GpuCommunicator& ranks, bool sharded)
    : storage_(storage),
      ranks_(ranks),
      buckets_(ranks, weights_at(storage.all_gradients().weights), sharded,
               {.largest = 1 << 22, .grain = ParameterMap::kGrain}) {}

ArrayView Exchange::weights_at(void* start) const {
  constexpr std::array kTypes{DataType::kFloat, DataType::kHalf, DataType::kBfloat};
  return {start, storage_.map().weights, kTypes.at(static_cast<int>(storage_.element()))};
}

ArrayView Exchange::vector_gradients() const {
  const ParameterMap& map = storage_.map();
  return {storage_.all_gradients().vectors, map.trainable - map.weights, DataType::kFloat};
}

Shard Exchange::shard() const {
  if (!buckets_.sharded()) return {};
  return {buckets_.bucket_size() / storage_.lanes(), ranks_.rank(), ranks_.ranks()};
}

void Exchange::between(const Stream& stream, const std::function<void()>& work) {
  event_.order(stream, ranks_.stream());
  ranks_.group(work);
  event_.order(ranks_.stream(), stream);
}

// A last bucket that is not full waits for `finish`, and goes in one group with the vectors.
void Exchange::offer(int node, const Stream& from) {
  const auto& place = storage_.map().places.at(storage_.plan().parameter(node, Role::kWeights));
  const std::int64_t size = buckets_.bucket_size();
  const std::int64_t count = (place.offset + place.size) / size * size;
  if (!buckets_.is_due(count)) return;
  event_.order(from, ranks_.stream());
  ranks_.group([&] { buckets_.start_due_sums(count); });
}

void Exchange::finish(const Stream& stream) {
  between(stream, [&] {
    buckets_.start_remaining_sums();
    ranks_.start_all_reduce(vector_gradients());
  });
}

void Exchange::share_overflow(const Stream& stream) {
  if (!buckets_.sharded()) return;  // then all have checked the same sums
  const ArrayView overflow{storage_.state() + offsetof(StepState, overflow), 1, DataType::kInt};
  between(stream, [&] { ranks_.start_all_reduce(overflow); });
}

void Exchange::share_weights(const Stream& stream) {
  if (!buckets_.sharded()) return;
  between(stream,
          [&] { buckets_.start_broadcasts(weights_at(storage_.used_parameters().weights)); });
}

void Exchange::gather(const Stream& stream) {
  const ArrayView gradients = weights_at(storage_.all_gradients().weights);
  const ArrayView exact_weights{storage_.all_parameters(), gradients.size, DataType::kFloat};
  between(stream, [&] {
    for (const auto& [begin, size, owner] : buckets_.all()) {
      ranks_.start_broadcast(owner, gradients.part(begin, size));
      ranks_.start_broadcast(owner, exact_weights.part(begin, size));
    }
  });
}

}  // namespace cnnbench::gpu
