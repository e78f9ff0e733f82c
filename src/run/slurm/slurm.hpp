#pragma once

#include <set>

#include "base/files.hpp"
#include "schema/cell.hpp"

// Slurm's own commands. One that fails is an `Error` with its message.
namespace cnnbench::slurm {

/// sbatch refused a job because the user or the cluster has too many.
class LimitError : public Error {
 public:
  using Error::Error;
};

/// Returns the job's id.
std::string submit(const fs::path& script, const std::vector<std::string>& options = {},
                   const std::vector<std::string>& arguments = {});

/// The ids of this user's jobs that have not ended. An array goes by its own id.
std::set<std::string> queued_jobs();

/// How many tasks the cluster's limit on arrays, and the user's on jobs, leave room for.
int most_tasks();

struct Node {
  std::string name;
  std::string trouble{};  ///< why it takes no jobs, such as `drained: bad DIMM`
  bool listed = true;
};

/// Of a node list, else of the partition, else of the default one.
std::vector<Node> list_nodes(const std::string& nodelist, const std::string& partition);

}  // namespace cnnbench::slurm
