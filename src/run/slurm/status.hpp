#pragma once

#include "results/folder/cell_cases.hpp"
#include "run/slurm/submitted_jobs.hpp"

namespace cnnbench {

struct StatusReport {
  std::string text{};
  std::vector<TestCase> cases{};  ///< of which work that is still to come fails
  std::vector<Result> results{};
  std::vector<NodeVerdict> nodes{};  ///< of an acceptance test

  bool all_well() const { return none_failed(cases); }
};

/// Progress and cost of any folder of results. For a submitted one it first rebuilds the tables.
StatusReport refresh_status(const fs::path& folder, JobLookup& lookup);

}  // namespace cnnbench
