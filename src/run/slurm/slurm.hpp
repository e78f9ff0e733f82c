#pragma once

#include <regex>

#include "base/files.hpp"
#include "schema/cell.hpp"

// Slurm's own commands. One that fails is an `Error` with its message. An empty name of a cluster
// means the local one.

namespace cnnbench::slurm {

/// sbatch refused a job because the user or the cluster has too many.
class LimitError : public Error {
 public:
  using Error::Error;
};

/// The start of a command that runs without the variables of these names.
std::vector<std::string> env_without(const std::regex& names);

bool is_installed();

/// The lines that a command prints. One that times out, as on a busy cluster, is tried again.
std::vector<std::string> ask(std::vector<std::string> command, const std::string& clusters = "");

struct Job {
  std::string id;  ///< an array goes by its own
  std::string cluster{};
  std::string script{};
  std::string nodes{};  ///< that it asks for by name
};

Job submit(const fs::path& script, const std::vector<std::string>& options = {},
           const std::vector<std::string>& arguments = {});

/// This user's jobs that have not ended, in any partition.
std::vector<Job> queued_jobs(const std::string& clusters = "");

struct JobState {
  std::string state{};  ///< in lower case
  bool is_live = false;
  std::string nodes{};  ///< that it runs or ran on
  std::string elapsed{};
  std::string reason{};
};

/// This user's jobs that Slurm remembers, by id. Each task of an array is there, as in `12_3`.
std::map<std::string, JobState> job_states(const std::string& clusters = "");

/// How many tasks the cluster's limit on arrays, and the user's on jobs, leave room for.
int most_tasks();

}  // namespace cnnbench::slurm
