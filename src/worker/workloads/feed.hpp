#pragma once

#include "base/json.hpp"
#include "engine/data/pipeline.hpp"
#include "schema/job.hpp"

namespace cnnbench {

/// A job's images from disk: a pipeline for each device of this process, and their accounts.
class Feed {
 public:
  using Allocate = decltype(input::PipelineOptions::allocate);

  /// Lists the files, so that a wrong path shows before any slow set-up.
  explicit Feed(const Job& job);

  /// Call this last, or the queues fill in advance and flatter the first steps.
  void start(int devices, const Allocate& allocate = {});
  input::Pipeline& pipeline(int device) { return *pipelines_.at(device); }

  void begin_timing();
  void note_step(double seconds, double waiting_seconds);
  /// The `input` of `timed_end`.
  Json end_timing() const;

 private:
  input::Effort effort() const;

  const Job& job_;
  input::Dataset dataset_;
  std::vector<std::unique_ptr<input::Pipeline>> pipelines_;
  input::Effort effort_before_;
  double steps_ = 0;
  double seconds_ = 0;
  double waiting_seconds_ = 0;
};

}  // namespace cnnbench
