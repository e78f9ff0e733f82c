#pragma once

#include "system/audit/job_report.hpp"

namespace cnnbench::audit {

/// Such as `n1, n2, n3 and 997 more`.
std::string some_hosts(const std::vector<std::string>& hosts, std::size_t most = 3);

/// Such as `Job 123 ("train") of alice`.
std::string job_title(const JobReport& job);

/// A few sentences for the job's owner, which make sense without the rest of the report.
std::string ticket_text(const JobReport& job, const JobTotals& totals, const JobFinding& finding);

}  // namespace cnnbench::audit
