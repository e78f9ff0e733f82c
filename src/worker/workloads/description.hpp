#pragma once

#include <functional>
#include <span>

#include "base/json.hpp"
#include "engine/plan/plan.hpp"

namespace cnnbench {

/// What runs the operation at this position of a plan.
using Implementations = std::function<std::string(int)>;

/// The part of a native engine's account of itself that no backend changes.
Json describe_engine(const Plan& plan, const Implementations& implementation);

/// `seconds` has each operation's mean time.
Json seconds_by_kind(const Plan& plan, std::span<const double> seconds);

/// Each operation's time and work, as if they had run one after another on one team.
Json describe_operations(const Plan& plan, const Implementations& implementation,
                         std::span<const double> seconds);

}  // namespace cnnbench
