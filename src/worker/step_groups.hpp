#pragma once

#include <cstdint>
#include <optional>
#include <utility>

namespace cnnbench {

/// A burn-in reports the means of groups of steps, which all have the size of the first. The Python
/// runners must group alike, so both are held to tests/worker/step_groups.json.
class StepGroups {
 public:
  explicit StepGroups(double first_seconds) : first_seconds_(first_seconds) {}

  /// Gives the mean if this step completes a group.
  std::optional<double> add(double seconds, double elapsed_seconds) {
    ++unreported_;
    seconds_ += seconds;
    if (size_ == 0 && elapsed_seconds >= first_seconds_) size_ = unreported_;
    if (unreported_ != size_) return std::nullopt;
    unreported_ = 0;
    return std::exchange(seconds_, 0) / static_cast<double>(size_);
  }

  std::int64_t size() const { return size_; }
  std::int64_t unreported() const { return unreported_; }

 private:
  double first_seconds_;
  std::int64_t size_ = 0;
  std::int64_t unreported_ = 0;
  double seconds_ = 0;
};

}  // namespace cnnbench
