#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/json.hpp"
#include "engine/backends/session.hpp"

namespace cnnbench {

/// A moment of training, to which it can return.
struct Checkpoint {
  std::function<void()> restore;
  std::function<std::uint64_t()> checksum_now;  ///< of the weights
};

/// A session, and its place in the batch of all ranks.
struct Share {
  Session& session;
  int first_image = 0;
  bool updates = true;  ///< else it is sent its weights, in the precision that the passes use
};

/// This process's part of a cell, on whichever devices it has, initialised and ready to step.
class Trainer {
 public:
  struct Step {
    double loss;  ///< the mean over this process's images
    double seconds;
  };

  Trainer() = default;
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  virtual ~Trainer() = default;

  /// What really runs: the build, libraries, layout and kernels.
  virtual Json describe() const = 0;

  virtual Step step() = 0;
  /// Only if the cell has other processes.
  virtual void sum_over_processes(std::span<double> values) = 0;
  /// Visits the sessions at once, each on a thread that may use it.
  virtual void for_each_share(const std::function<void(const Share&)>& visit) = 0;
  /// The CPUs that each thread may use.
  virtual std::vector<std::vector<int>> read_affinity() = 0;

  virtual void begin_timing() = 0;
  /// Fields of the event `timed_end`, for the steps since.
  virtual Json end_timing() = 0;
  /// Each operation's mean time and its work.
  virtual Json profile() = 0;

  /// Nothing if its steps cannot be repeated.
  virtual std::optional<Checkpoint> checkpoint() = 0;
};

}  // namespace cnnbench
