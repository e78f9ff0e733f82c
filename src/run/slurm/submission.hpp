#pragma once

#include "run/slurm/acceptance.hpp"
#include "run/slurm/jobs.hpp"

namespace cnnbench {

/// A folder that `submit` has made, as its `submission.json` describes it.
class Submission {
 public:
  struct Entry {
    std::string job{};  ///< the latest id; empty if none was submitted
    int tasks = 1;
    int attempts = 0;
    std::string excuse{};

    IfAny<std::string> cluster{};  ///< unless it is the local one
    CNNBENCH_RECORD(job, tasks, attempts, excuse, cluster)
  };

  static constexpr const char* kFile = "submission.json";
  static bool exists(const fs::path& folder);
  /// Reads the file, if there is one.
  explicit Submission(fs::path where);
  void save() const;

  /// Whether sbatch has refused every job, so that the folder holds nothing to keep.
  bool was_refused() const;

  /// Of the latest attempt, if none is named.
  fs::path attempt_folder(const std::string& node, int attempt = 0) const;
  std::vector<NodeVerdict> judge() const;

  /// Why its job on all the nodes does not pass; empty if it does, or if there is none.
  std::vector<std::string> judge_fabric() const;
  /// Those of its entries whose jobs have not ended.
  std::map<std::string, Entry> queued() const;

  fs::path folder;
  std::string request;  ///< the matrix and its overrides, which a later submit must repeat
  bool each_node = false;
  Expectations expect;
  std::map<std::string, Entry> entries;  ///< by the name of the job or the node
  Entry merge;                           ///< the job that joins the others' results
};

}  // namespace cnnbench
