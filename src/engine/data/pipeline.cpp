#include "engine/data/pipeline.hpp"

#include <sys/resource.h>

#include <ctime>

#include "base/affinity.hpp"
#include "base/units.hpp"
#include "engine/data/transform.hpp"

namespace cnnbench::input {
namespace {

double thread_cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double thread_fetched_bytes() {
  constexpr double kBlockBytes = 512;
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return kBlockBytes * static_cast<double>(usage.ru_inblock);
}

}  // namespace

void Effort::add(const Effort& other, double times) {
  for (const auto member : {&Effort::images, &Effort::bytes, &Effort::fetched_bytes,
                            &Effort::reading_seconds, &Effort::decoding_seconds})
    this->*member += times * other.*member;
}

Pipeline::Pipeline(const Dataset& dataset, PipelineOptions options)
    : dataset_(dataset),
      options_(std::move(options)),
      // Three batches, or more if that is less than three images for each reader.
      slots_(3 * divide_up<std::int64_t>(std::ssize(options_.cpus), options_.batch_size)),
      labels_(slots_ * options_.batch_size),
      counts_(slots_) {
  const int stored = dataset.planes() ? dataset.planes()->channels : 3;
  if (options_.image.channels != 3 && options_.image.channels != stored)
    throw UnavailableError("images from disk have 3 channels{}, and this network takes {}",
                           stored == 1 ? " or 1" : "", options_.image.channels);
  const std::int64_t bytes =
      std::ssize(labels_) * options_.image.size() * std::int64_t{sizeof(float)};
  images_ = options_.allocate ? options_.allocate(bytes)
                              : std::shared_ptr<void>(operator new(bytes), [](void* memory) {
                                  operator delete(memory);
                                });
  for (int reader = 0; reader < std::ssize(options_.cpus); ++reader) {
    readers_.emplace_back([this, reader](const std::stop_token& stop) {
      try {
        read(stop, reader);
      } catch (...) {
        const std::lock_guard lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
        filled_.notify_all();
      }
    });
  }
}

void Pipeline::read(const std::stop_token& stop, int reader) {
  pthread_setname_np(pthread_self(), "reader");
  if (const int cpu = options_.cpus[reader]; options_.pinned && !pin_this_thread({cpu}))
    throw Error("cannot put a reader on CPU {}: {}", cpu, last_system_error());
  const std::int64_t readers = std::ssize(options_.cpus);
  const std::int64_t index = options_.rank * readers + reader;
  SampleStream stream(dataset_, index, options_.ranks * readers, options_.one_pass);
  Random random(split_mix(options_.seed) + index);
  Transform transform(options_.image.width, options_.image.height);
  const ChooseBox choose = [&](int width, int height) {
    return options_.distorts ? random_box(width, height, random) : central_box(width, height);
  };
  const std::optional<Planes> planes = dataset_.planes();
  Sample sample;
  for (std::int64_t ticket = reader; !stop.stop_requested(); ticket += readers) {
    const std::int64_t batch = ticket / options_.batch_size;
    const std::int64_t place = ticket % std::ssize(labels_);
    if (std::unique_lock lock(mutex_);
        !freed_.wait(lock, stop, [&] { return batch < released_ + slots_; }))
      return;
    const bool flip = options_.distorts && random.between(0, 1) < 0.5;
    const bool loaded = load(stream, sample, [&] {
      planes ? transform.apply(sample.bytes, *planes, images_at(place, 1))
             : transform.apply(sample.bytes, choose, flip, images_at(place, 1));
    });
    labels_[place] = loaded ? checked_label(sample) : kEmpty;
    const std::lock_guard lock(mutex_);
    if (++counts_[batch % slots_] == options_.batch_size) filled_.notify_all();
  }
}

bool Pipeline::load(SampleStream& stream, Sample& sample, const std::function<void()>& decode) {
  constexpr int kMostInARow = 1000;
  for (int failures = 1;; ++failures) {
    try {
      const double fetched = thread_fetched_bytes();
      const double start = monotonic_seconds();
      if (!stream.next(sample)) return false;
      const double reading = monotonic_seconds() - start;
      const double cpu_start = thread_cpu_seconds();
      decode();
      const Effort spent{1, static_cast<double>(sample.bytes.size()),
                         thread_fetched_bytes() - fetched, reading,
                         thread_cpu_seconds() - cpu_start};
      const std::lock_guard lock(mutex_);
      effort_.add(spent);
      return true;
    } catch (const Unusable& error) {
      const bool is_corrupt = dynamic_cast<const Corrupt*>(&error) != nullptr;
      if (failures == kMostInARow) {
        throw Error("a reader met {} {} in a row; the last was {}: {}", failures,
                    is_corrupt ? "corrupt images" : "samples to leave out", sample.name,
                    error.what());
      }
      const std::lock_guard lock(mutex_);
      (is_corrupt ? losses_.corrupt : losses_.left_out).emplace(sample.name, error.what());
    }
  }
}

// TFRecords number ImageNet's classes from 1, so in a network without a background class the last
// one takes the free 0.
int Pipeline::checked_label(const Sample& sample) const {
  const int classes = options_.classes;
  if (dataset_.counts_classes_from_one() && sample.label == classes) return 0;
  if (sample.label < 0 || sample.label >= classes) {
    throw Error("{} has the label {}, and the network has {} classes; set num_classes", sample.name,
                sample.label, classes);
  }
  return static_cast<int>(sample.label);
}

std::span<float> Pipeline::images_at(std::int64_t place, std::int64_t count) const {
  const std::int64_t size = options_.image.size();
  return {static_cast<float*>(images_.get()) + place * size,
          static_cast<std::size_t>(count * size)};
}

BatchView Pipeline::take() {
  std::unique_lock lock(mutex_);
  const std::int64_t slot = released_ % slots_;
  const int size = options_.batch_size;
  filled_.wait(lock, [&] { return failure_ || counts_[slot] == size; });
  if (failure_) std::rethrow_exception(failure_);
  return {images_at(slot * size, size), std::span(labels_).subspan(slot * size, size)};
}

void Pipeline::release() {
  const std::lock_guard lock(mutex_);
  counts_[released_++ % slots_] = 0;
  freed_.notify_all();
}

Effort Pipeline::effort() const {
  const std::lock_guard lock(mutex_);
  return effort_;
}

Losses Pipeline::losses() const {
  const std::lock_guard lock(mutex_);
  return losses_;
}

Losses read_once(const Dataset& dataset, PipelineOptions options,
                 const std::function<void(const Batch& batch, int count)>& visit) {
  options.one_pass = true;
  Pipeline pipeline(dataset, options);
  const std::int64_t size = options.image.size();
  Batch batch{std::vector<float>(size * options.batch_size), std::vector<int>(options.batch_size)};
  int count = 0;
  // Readers take places in turn, so all are done once each has left one empty.
  for (std::size_t empty_in_a_row = 0; empty_in_a_row < options.cpus.size(); pipeline.release()) {
    const BatchView taken = pipeline.take();
    for (int place = 0; place < options.batch_size; ++place) {
      empty_in_a_row = taken.labels[place] == Pipeline::kEmpty ? empty_in_a_row + 1 : 0;
      if (empty_in_a_row > 0) continue;
      std::ranges::copy(taken.images.subspan(place * size, size), &batch.images[count * size]);
      batch.labels[count] = taken.labels[place];
      if (++count == options.batch_size) visit(batch, std::exchange(count, 0));
    }
  }
  if (count > 0) visit(batch, count);
  return pipeline.losses();
}

}  // namespace cnnbench::input
