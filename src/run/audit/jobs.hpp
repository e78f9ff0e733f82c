#pragma once

#include "run/audit/visits.hpp"

// `audit --job` and `audit --all`.
namespace cnnbench::audit {

struct Outcome {
  std::string text;
  Json json;
  bool is_whole = true;  ///< every node answered
};

Outcome audit_job(const std::string& id, const VisitOptions& options);
Outcome audit_all_jobs(const VisitOptions& options);

/// From sacct; nothing if that does not know the job.
std::optional<Outcome> audit_finished_job(const std::string& id);

}  // namespace cnnbench::audit
