#pragma once

#include "worker/workloads/workload.hpp"

namespace cnnbench {

/// Records a few steps, and then has the workload repeat them over and over from the same state.
/// Sound hardware gives the same bits every time.
class Replay {
 public:
  explicit Replay(Checkpoint start) : start_(std::move(start)) {}

  /// After each step. `long_enough` ends the recording, and must agree on all ranks. Throws if the
  /// step's loss differs, or the weights at the end of a round.
  void check(double loss, bool long_enough, double elapsed_seconds);

  std::int64_t replayed_steps() const { return steps_ - std::ssize(losses_); }

 private:
  Checkpoint start_;
  std::vector<double> losses_;
  std::optional<std::uint64_t> checksum_;  ///< once the recording has ended
  std::int64_t steps_ = 0;
};

}  // namespace cnnbench
