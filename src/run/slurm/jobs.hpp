#pragma once

#include "run/matrix/matrix.hpp"

// The batch scripts that `submit` writes.
namespace cnnbench {

struct BatchJob {
  std::string name;
  SlurmOptions options;
  std::vector<std::string> arguments{};  ///< for `cnnbench run`
  int tasks = 1;
};

/// One job for each item of `devices` and number of nodes; an array, if it has many cells.
std::vector<BatchJob> plan_jobs(const Matrix& matrix, const Overrides& overrides, int most_tasks);

/// The whole matrix on one node, in at least two processes for each cell.
BatchJob plan_node_job(const Matrix& matrix, const Overrides& overrides);

/// Its results go to `parts/NAME-TASK` in the folder.
std::string job_script(const BatchJob& job, const fs::path& folder);
/// These two take the folder for their results as their argument.
std::string node_script(const BatchJob& job, const fs::path& folder);
std::string fabric_script(const BatchJob& job, const fs::path& folder);
/// A small job that joins the results.
std::string merge_script(const BatchJob& like, const fs::path& folder);

}  // namespace cnnbench
