#pragma once

#include "worker/benchmark.hpp"
#include "worker/evaluation.hpp"

namespace cnnbench {

/// Ends the steps when the validation split reaches the job's accuracy, or its epochs are over.
class TimeToAccuracy final : public Goal {
 public:
  /// Finds both splits and counts the training samples, so that wrong data shows at once.
  TimeToAccuracy(const Job& job, EventWriter& events);

  /// The job with the learning rate's schedule, from which to prepare the workload.
  const Job& scheduled_job() const { return job_; }
  /// Before the first step. Throws if the workload cannot evaluate.
  void attach(Training& training);

  bool is_over(std::int64_t steps, double seconds) override;
  void end_timing(Event& end) override;

 private:
  TimeToAccuracy(const Job& job, EventWriter& events, const input::Dataset& training);

  double measure_accuracy();

  Job job_;
  EventWriter& events_;
  input::Dataset validation_;
  std::int64_t interval_ = 0;  ///< the steps between evaluations
  Training* training_ = nullptr;
  input::Faults skipped_;
  input::Faults left_out_;
};

}  // namespace cnnbench
