#pragma once

#include "schema/record.hpp"

namespace cnnbench {

/// From the best to the worst. `absent` is for hardware that the node is known not to have.
enum class Health { kAbsent, kOk, kUnknown, kWarning, kFailed };
inline Names names_of(Health) {
  return {"health", {"absent", "ok", "unknown", "warning", "failed"}};
}

/// What one check finds of one component of a node.
struct HealthCheck {
  std::string check;
  std::string component;
  Health status = Health::kUnknown;
  std::string detail{};
  /// How much there is of something that a like node should have as much of, such as Gb/s.
  std::optional<double> amount{};

  CNNBENCH_RECORD(check, component, status, detail, amount)

  std::string text() const { return fmt::format("{} of {}: {}", check, component, detail); }
};

/// The output of `node --health --json`.
struct HealthReport {
  std::string host{};
  std::string date{};
  Health status = Health::kUnknown;  ///< the worst of its checks'
  std::vector<HealthCheck> checks{};

  CNNBENCH_RECORD(host, date, status, checks)
};

}  // namespace cnnbench
