#pragma once

#include "cli/audit_visits.hpp"

// `audit --job` and `audit --all`.
namespace cnnbench::audit {

struct Outcome {
  std::string text;
  Json json;
  int status = 0;
};

Outcome audit_job(const std::string& id, const VisitOptions& options);
Outcome audit_all_jobs(const VisitOptions& options);

/// From sacct; nothing if that does not know the job.
std::optional<Outcome> audit_finished_job(const std::string& id);

}  // namespace cnnbench::audit
