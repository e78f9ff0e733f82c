#pragma once

#include "system/audit/job_report.hpp"

namespace cnnbench::audit {

/// All the fields of `report_to_json`, and those of a job. What was not measured is null.
Json job_to_json(const JobReport& job);

std::string job_text(const JobReport& job);

/// A table of jobs in their order, what could not be measured, and the tickets of the first few.
std::string ranking_text(const std::vector<JobReport>& jobs);

/// Wraps a paragraph, and indents it.
std::string paragraph(const std::string& text);

/// Without control characters but for newlines, since a job's owner chose some of the text.
std::string fit_for_terminal(std::string_view text);

}  // namespace cnnbench::audit
