#pragma once

#include <functional>
#include <span>

#include "engine/plan/plan.hpp"
#include "worker/workloads/workload.hpp"

namespace cnnbench {

/// What runs the operation at this position of a plan.
using Implementations = std::function<std::string(int)>;

/// The part of a native engine's account of itself that no backend changes.
Facts describe_engine(const Plan& plan, const Implementations& implementation);

/// `seconds` has each operation's mean time.
ByName<double> seconds_by_kind(const Plan& plan, std::span<const double> seconds);

/// Each operation's time and work, as if they had run one after another on one team.
std::vector<ProfiledOperation> describe_operations(const Plan& plan,
                                                   const Implementations& implementation,
                                                   std::span<const double> seconds);

/// The `communication` of `timed_end`. `waited_seconds` is the sum over the timed steps.
Communication describe_communication(const Totals& totals, double waited_seconds,
                                     std::int64_t bytes_per_step, std::uint64_t weights_checksum);

}  // namespace cnnbench
