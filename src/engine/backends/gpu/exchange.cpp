#include "engine/backends/gpu/exchange.hpp"

namespace cnnbench::gpu {

namespace {

std::int64_t wide_bytes(const Storage& storage) {
  const bool widens = storage.element() != Element::kFloat &&
                      storage.plan().recipe.all_reduce_precision == AllReducePrecision::kFp32;
  return widens ? storage.map().weights * std::int64_t{sizeof(float)} : 0;
}

}  // namespace

// The largest bucket hides latency, and leaves little for the end.
Exchange::Exchange(const Storage& storage, GpuCommunicator& ranks, bool sharded)
    : storage_(storage),
      ranks_(ranks),
      wide_(wide_bytes(storage)),
      buckets_(ranks,
               wide_.bytes() > 0
                   ? ArrayView{wide_.address(), storage.map().weights, DataType::kFloat}
                   : weights_at(storage.all_gradients().weights),
               sharded, {.largest = 1 << 22, .grain = ParameterMap::kGrain}) {
  // A kernel is loaded at its first use, which must not fall in a capture.
  convert(ParameterMap::kGrain, false);
  ranks_.stream().synchronise();
}

std::int64_t Exchange::bytes_per_step() const {
  // Under a sharded update the weights come back in the working type.
  const std::int64_t saved = buckets_.sharded() ? wide_.bytes() / 2 : 0;
  return buckets_.bytes_per_step() - saved + vector_gradients().bytes();
}

void Exchange::convert(std::int64_t end, bool back) const {
  if (wide_.bytes() == 0 || end == summed_) return;
  const ArrayView part = weights_at(storage_.all_gradients().weights).part(summed_, end - summed_);
  const Extent extent{static_cast<int>(part.size / storage_.lanes() / kTilePacks), kTilePacks};
  launch(Widen{extent, Address{part.data}, wide_.address() + summed_ * sizeof(float), back},
         storage_.element(), {ranks_.stream(), multiprocessors_, nullptr});
}

void Exchange::sum_up_to(std::int64_t end, const Stream& from,
                         const std::function<void()>& starts) {
  event_.order(from, ranks_.stream());
  convert(end, false);
  ranks_.group(starts);
  convert(end, true);
  summed_ = end;
}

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
  sum_up_to(count, from, [&] { buckets_.start_due_sums(count); });
}

void Exchange::finish(const Stream& stream) {
  sum_up_to(storage_.map().weights, stream, [&] {
    buckets_.start_remaining_sums();
    ranks_.start_all_reduce(vector_gradients());
  });
  summed_ = 0;
  event_.order(ranks_.stream(), stream);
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
