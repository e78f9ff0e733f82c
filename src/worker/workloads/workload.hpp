#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "schema/event.hpp"

namespace cnnbench {

struct Step {
  double seconds;
  std::int64_t count;            ///< of what this process got done, such as images
  std::optional<double> loss{};  ///< the mean over those
  bool is_shared = false;  ///< the processes have agreed on `seconds`, so nothing is added to it
};

/// The sums over the timed steps.
struct Totals {
  std::int64_t steps = 0;
  std::int64_t count = 0;
  double seconds = 0;
  double sharing_seconds = 0;  ///< between steps, to agree with other processes
};

/// A state from which the same steps give the same bits.
struct Checkpoint {
  std::function<void()> restore;
  std::function<std::uint64_t()> checksum_now;  ///< of the state that steps have led to
};

/// This process's part of the work that a cell times. Its constructor prepares all, so that it is
/// ready to step.
class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  /// The `engine` of the event `ready`: the build, libraries and kernels that really run.
  virtual Facts describe() const = 0;
  virtual Step step() = 0;
  /// Called only if the cell has other processes.
  virtual void sum_over_processes(std::span<double> values) = 0;

  virtual void begin_timing() {}
  /// Adds its own fields to the event `timed_end`.
  virtual void end_timing(const Totals& /*totals*/, Event& /*end*/) {}
  /// The CPUs that each of its computing threads may use.
  virtual std::vector<std::vector<int>> read_affinity() { return {}; }
  /// Nothing if a burn-in cannot replay its steps.
  virtual std::optional<Checkpoint> checkpoint() { return std::nullopt; }
};

}  // namespace cnnbench
