#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "engine/backends/cpu/storage.hpp"

namespace cnnbench::cpu {

/// One call of a plan, bound to its memory. It is made and run on the leader of one team,
/// and divides its work for that team's size.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  /// `workspace` is aligned to a page, and holds nothing from one run to the next.
  virtual void run(std::byte* workspace) = 0;
  virtual std::int64_t workspace_bytes() const { return 0; }

  /// The busiest thread's planned work over the mean, where it comes in pieces large enough to
  /// matter.
  virtual std::optional<double> imbalance() const { return {}; }

  /// Whose code does the work, for results and profiles.
  virtual std::string implementation() const { return "own"; }
};

using KernelPointer = std::unique_ptr<Kernel>;

}  // namespace cnnbench::cpu
