#include "engine/backends/gpu/exchange.hpp"

#include "base/units.hpp"

namespace cnnbench::gpu {
namespace {

constexpr std::array kTypes{DataType::kFloat, DataType::kHalf, DataType::kBfloat};
constexpr std::int64_t kLargestBucket = 1 << 22;  // hides latency, and leaves little for the end

}  // namespace

Exchange::Exchange(const Storage& storage, const GpuCommunicator& ranks, bool sharded)
    : storage_(storage),
      ranks_(ranks),
      sharded_(sharded),
      type_(kTypes.at(static_cast<int>(storage.element()))),
      bucket_size_(std::min(kLargestBucket,
                            round_up(storage.map().weights / (sharded ? ranks.count() : 1) + 1,
                                     ParameterMap::kGrain))) {}

Shard Exchange::shard() const {
  return sharded_ ? Shard{bucket_size_ / storage_.lanes(), ranks_.rank(), ranks_.count()} : Shard{};
}

template <class Visit>
void Exchange::for_each_bucket(Address weights, std::int64_t begin, std::int64_t end,
                               Visit visit) const {
  for (; begin < end; begin += bucket_size_) {
    visit(static_cast<int>(begin / bucket_size_ % ranks_.count()),
          weights + begin * bytes_of(storage_.element()), std::min(bucket_size_, end - begin));
  }
}

void Exchange::send_until(std::int64_t end) {
  for_each_bucket({storage_.all_gradients().weights}, sent_, end,
                  [&](int owner, Address at, auto size) {
                    sharded_ ? ranks_.sum_at(owner, at, size, type_) : ranks_.sum(at, size, type_);
                  });
  sent_ = end;
}

void Exchange::between(const Stream& stream, const std::function<void()>& work) {
  event_.order(stream, ranks_.stream());
  GpuCommunicator::together(work);
  event_.order(ranks_.stream(), stream);
}

void Exchange::offer(int node, const Stream& from) {
  const auto& place = storage_.map().places.at(storage_.plan().parameter(node, Role::kWeights));
  const std::int64_t end = (place.offset + place.size) / bucket_size_ * bucket_size_;
  if (end <= sent_) return;
  event_.order(from, ranks_.stream());
  GpuCommunicator::together([&] { send_until(end); });
}

void Exchange::finish(const Stream& stream) {
  const ParameterMap& map = storage_.map();
  between(stream, [&] {
    send_until(map.weights);
    ranks_.sum({storage_.all_gradients().vectors}, map.trainable - map.weights, DataType::kFloat);
  });
  sent_ = 0;
}

void Exchange::share_overflow(const Stream& stream) {
  if (!sharded_) return;  // then all have checked the same sums
  between(stream,
          [&] { ranks_.sum(storage_.state() + offsetof(StepState, overflow), 1, DataType::kInt); });
}

void Exchange::share_weights(const Stream& stream) {
  if (!sharded_) return;
  between(stream, [&] {
    for_each_bucket(
        {storage_.used_parameters().weights}, 0, storage_.map().weights,
        [&](int owner, Address at, auto size) { ranks_.copy_from(owner, at, size, type_); });
  });
}

void Exchange::gather(const Stream& stream) {
  between(stream, [&] {
    std::int64_t done = 0;
    for_each_bucket({storage_.all_gradients().weights}, 0, storage_.map().weights,
                    [&](int owner, Address at, auto size) {
                      ranks_.copy_from(owner, at, size, type_);
                      ranks_.copy_from(owner, storage_.all_parameters() + done, size,
                                       DataType::kFloat);
                      done += size * std::int64_t{sizeof(float)};
                    });
  });
}

std::int64_t Exchange::bytes_per_step() const {
  const ParameterMap& map = storage_.map();
  return (sharded_ ? 2 : 1) * map.weights * bytes_of(storage_.element()) +
         (map.trainable - map.weights) * std::int64_t{sizeof(float)};
}

}  // namespace cnnbench::gpu
