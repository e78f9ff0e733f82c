#pragma once

#include <condition_variable>
#include <functional>

#include <mutex>
#include <thread>

#include "engine/data/dataset.hpp"
#include "engine/data/synthetic.hpp"

namespace cnnbench::input {

struct PipelineOptions {
  Shape image;
  int classes = 0;
  int batch_size = 0;
  bool distorts = true;   ///< with random crops and flips; else it takes the centre
  bool one_pass = false;  ///< a reader that has had its share leaves its places empty
  int seed = 0;
  int rank = 0;  ///< all ranks must have equally many readers
  int ranks = 1;
  std::vector<int> cpus{};  ///< one for each reader
  bool pinned = true;
  /// Gives the memory of the queue, for a device that needs a special kind.
  std::function<std::shared_ptr<void>(std::int64_t)> allocate{};
};

/// What readers have done so far.
struct Effort {
  double images = 0;
  double bytes = 0;
  double fetched_bytes = 0;     ///< that the page cache did not have
  double reading_seconds = 0;   ///< on the clock
  double decoding_seconds = 0;  ///< of CPU time

  void add(const Effort& other, double times = 1);
};

/// The images that readers could not use.
struct Losses {
  Faults corrupt{};
  Faults left_out{};
};

/// Reader threads that fill a bounded queue of batches. Each has fixed places in them, so the
/// batches are the same in every run.
class Pipeline {
 public:
  static constexpr int kEmpty = -1;  ///< the label of a place without an image

  Pipeline(const Dataset& dataset, PipelineOptions options);

  /// Waits for the next batch, which is the caller's until `release`. Throws what a reader threw.
  BatchView take();
  void release();

  const PipelineOptions& options() const { return options_; }
  Effort effort() const;
  Losses losses() const;

 private:
  void read(const std::stop_token& stop, int reader);
  bool load(SampleStream& stream, Sample& sample, const std::function<void()>& decode);
  int checked_label(const Sample& sample) const;
  std::span<float> images_at(std::int64_t place, std::int64_t count) const;

  const Dataset& dataset_;
  PipelineOptions options_;
  std::int64_t slots_;
  std::shared_ptr<void> images_;
  std::vector<int> labels_;

  mutable std::mutex mutex_;
  std::condition_variable_any freed_;
  std::condition_variable filled_;
  std::vector<int> counts_;  ///< of finished images, by slot
  std::int64_t released_ = 0;
  Effort effort_;
  Losses losses_;
  std::exception_ptr failure_;
  std::vector<std::jthread> readers_;
};

/// Shows `visit` each image of one rank's share once. Only the first `count` images of a batch are
/// new, which are all but in the last.
Losses read_once(const Dataset& dataset, PipelineOptions options,
                 const std::function<void(const Batch& batch, int count)>& visit);

}  // namespace cnnbench::input
