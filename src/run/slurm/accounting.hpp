#pragma once

#include "schema/record.hpp"

namespace cnnbench::slurm {

/// What sacct has of a job that has ended. For an array or a heterogeneous job, the sums.
struct Accounting {
  std::string user;
  std::string name;
  std::vector<std::string> hosts;
  std::vector<std::string> states;
  std::string start;
  std::string end;
  int jobs = 0;  ///< the tasks or components that ran
  double cpu_hours_allocated = 0;
  Nullable<double> cpu_hours_used;  ///< unknown unless Slurm recorded some for each of them
  Nullable<double> gpu_hours_allocated;
  Nullable<double> peak_gpu_percent;  ///< of one GPU, summed over the tasks of the busiest step

  CNNBENCH_RECORD(states, start, end, jobs, cpu_hours_allocated, cpu_hours_used,
                  gpu_hours_allocated, peak_gpu_percent)
};

/// Nothing if sacct does not know the job. An `Error` if it cannot be asked, or has it as running.
std::optional<Accounting> read_accounting(const std::string& id);

}  // namespace cnnbench::slurm
