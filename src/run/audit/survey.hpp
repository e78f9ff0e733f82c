#pragma once

#include "run/audit/visits.hpp"

namespace cnnbench::audit {

bool is_this_node(const std::string& node);

/// Watches running jobs on all their nodes. Given the `id` that names them all, they make one
/// report. Otherwise each has its own.
std::vector<JobReport> survey_jobs(const std::vector<slurm::ListedJob>& listed,
                                   const std::string& id, const VisitOptions& options);

}  // namespace cnnbench::audit
