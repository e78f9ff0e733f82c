#include "run/audit/survey.hpp"

#include "base/process.hpp"
#include "base/units.hpp"
#include "run/audit/node.hpp"
#include "run/slurm/overlapping_step.hpp"

namespace cnnbench::audit {
namespace {

constexpr std::size_t kMostNodesInFull = 16;

JobPart describe_part(const slurm::ListedJob& job, const std::string& node,
                      const slurm::NodeShape& shape, const slurm::Holding& holding) {
  return {.share = {.job = job.id,
                    .node = node,
                    .uid = static_cast<int>(job.uid),
                    .cores = divide_up(holding.threads, shape.threads_per_core),
                    .cpus_per_core = shape.cpus_per_core,
                    .gpus = holding.gpus,
                    .gpus_of_node = shape.gpus},
          .label = job.label,
          .elapsed_seconds = job.elapsed_seconds,
          .cores_per_gpu = static_cast<double>(shape.cores) / std::max(1, shape.gpus)};
}

/// A job that was suspended, or whose processes had gone, would pass for an idle one.
void drop_parts_of_stopped_jobs(const std::vector<slurm::ListedJob>& before, const std::string& id,
                                std::vector<JobReport>& jobs) {
  std::map<std::string, std::string> starts;
  for (const slurm::ListedJob& job : before) starts[job.id] = job.start;
  std::map<std::string, std::string> states;  // without those that have been requeued
  std::string failure;
  try {
    throw_if_stopped();
    for (const slurm::ListedJob& job : slurm::list_jobs(id)) {
      if (starts[job.id] == job.start) states[job.id] = job.state;
    }
  } catch (const Error& error) {
    failure = "it had no process there, and may have ended: " + split(error.what(), '\n').back();
  }
  for (JobReport& job : jobs) {
    std::set<std::string> stopped;
    for (JobPart& part : job.parts) {
      const std::string& state = states[part.share.job];
      const bool doubtful = !part.report.has_processes;
      if (!failure.empty()) {
        if (doubtful && part.answered()) part.report = {.problem = failure};
      } else if (state == "SUSPENDED" || (doubtful && state != "RUNNING")) {
        stopped.insert(part.share.job);
      }
    }
    job.ended = true;
    for (JobPart& part : job.parts) {
      job.ended = job.ended && stopped.contains(part.share.job);
      if (stopped.contains(part.share.job))
        part.report = {.problem =
                           fmt::format("job {} stopped running during the audit", part.label)};
    }
  }
}

}  // namespace

bool is_this_node(const std::string& node) {
  return environment_variable("SLURMD_NODENAME") == node || host_name() == node ||
         split(host_name(), '.')[0] == node;
}

std::vector<JobReport> survey_jobs(const std::vector<slurm::ListedJob>& listed,
                                   const std::string& id, const VisitOptions& options) {
  auto holdings = slurm::list_holdings(id);
  auto shapes = slurm::list_node_shapes();
  std::size_t nodes = 0;
  for (const slurm::ListedJob& job : listed) nodes += job.nodes.size();

  std::vector<JobReport> jobs;
  jobs.reserve(listed.size());  // so that pointers to them hold
  std::vector<RemotePart> remote;
  std::vector<RemotePart> local;
  for (const slurm::ListedJob& job : listed) {
    if (jobs.empty() || id.empty())
      jobs.push_back({id.empty() ? job.label : id, job.user, job.name, ""});
    for (const std::string& node : job.nodes) {
      const slurm::NodeShape& shape = shapes[node];
      const auto& held = holdings[job.id];
      JobPart& part =
          jobs.back().parts.emplace_back(describe_part(job, node, shape, value_or(held, node, {})));
      part.share.brief = nodes > kMostNodesInFull;
      // Only a step is sure to see the job's GPUs.
      const bool may_step = !options.ssh && slurm::may_start_step(job);
      const bool here = (is_this_node(node) || is_this_node(shape.host)) &&
                        (!may_step || (nodes == 1 && part.share.gpus.empty()));
      if (!held.contains(node)) {
        part.report.problem = "scontrol does not say clearly what the job holds";
      } else if (!here && !shape.responds) {
        part.report.problem = "Slurm says that the node is not responding";
      } else if (!here && !may_step && !options.ssh) {
        part.report.problem = "another user's job needs root, or --ssh";
      } else {
        (here ? local : remote)
            .push_back({&job, &jobs.back(), &part, shape.host.empty() ? node : shape.host});
      }
    }
  }

  visit_nodes(remote, options);
  for (JobReport& job : jobs) {
    if (job.date.empty()) job.date = utc_text();
  }
  auto reports = watch_shares(each(local, [](const RemotePart& one) { return one.part->share; }),
                              options.seconds, nodes == 1);
  for (std::size_t i = 0; i < local.size(); ++i) local[i].part->report = std::move(reports[i]);
  for (JobReport& job : jobs) {
    for (JobPart& part : job.parts) {
      if (part.elapsed_seconds) *part.elapsed_seconds += part.report.summary.seconds;
    }
  }
  drop_parts_of_stopped_jobs(listed, id, jobs);
  return jobs;
}

}  // namespace cnnbench::audit
