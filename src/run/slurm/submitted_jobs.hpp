#pragma once

#include "run/slurm/slurm.hpp"
#include "run/slurm/submission.hpp"

// Where the jobs of a submitted folder stand.
namespace cnnbench {

/// Asks each cluster once, however many folders have jobs there.
class JobLookup {
 public:
  struct Answer {
    std::map<std::string, slurm::JobState> jobs{};
    std::string failure{};
  };
  const Answer& of_cluster(const std::string& cluster);

 private:
  std::map<std::string, Answer> answers_;
};

/// A job, or one task of an array.
struct SubmittedJob {
  std::string id;
  std::string name;  ///< of its entry
  int task = 1;
  slurm::JobState now{};

  /// Such as `job 12 is pending`.
  std::string describe() const { return fmt::format("job {} is {}", id, now.state); }
};

class SubmittedJobs {
 public:
  SubmittedJobs(const Submission& submission, JobLookup& lookup);

  /// Null unless it is queued or running.
  const SubmittedJob* find_live(const std::string& name, int task = 1) const;
  /// Without the job that joins the results.
  std::size_t count_live() const { return live_.size(); }

  /// A line for each job, which fits a terminal.
  std::string table() const;
  std::string summary() const;

 private:
  std::vector<SubmittedJob> all_;
  std::map<std::pair<std::string, int>, SubmittedJob> live_;
  bool will_merge_ = false;
  std::vector<std::string> notes_;
  std::string failure_;
};

}  // namespace cnnbench
