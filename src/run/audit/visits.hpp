#pragma once

#include "run/slurm/queue.hpp"
#include "system/audit/job_report.hpp"

namespace cnnbench::audit {

struct VisitOptions {
  double seconds = 0;
  double timeout = 0;  ///< beyond `seconds`
  int parallel = 0;
  bool ssh = false;
};

/// A node of a job that is to be watched.
struct RemotePart {
  const slurm::ListedJob* listed;
  JobReport* job;
  JobPart* part;
  std::string host;  ///< for ssh
};

/// Gives each part its report or its problem, by steps in the jobs or by ssh.
void visit_nodes(const std::vector<RemotePart>& parts, const VisitOptions& options);

}  // namespace cnnbench::audit
