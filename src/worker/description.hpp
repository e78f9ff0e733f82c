#pragma once

#include <vector>

#include "backend/cpu/cpu_session.hpp"
#include "base/json.hpp"

namespace cnnbench {

/// What really runs: the build, libraries, instruction set, layout and kernels.
Json describe_engine(const cpu::CpuSession& session);

/// Where the time of a session's steps goes.
class Profile {
 public:
  explicit Profile(const cpu::CpuSession& session);

  /// Counts the step that has just ended.
  void add_step();

  /// Mean seconds in a step, by kind of operation.
  Json seconds_by_kind() const;
  /// Each operation's mean time and its work, and its place in the last step.
  Json operations() const;

 private:
  const cpu::CpuSession& session_;
  std::vector<double> seconds_;
  int steps_ = 0;
};

}  // namespace cnnbench
