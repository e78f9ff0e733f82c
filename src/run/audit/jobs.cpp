#include "run/audit/jobs.hpp"

#include <pwd.h>

#include <iostream>
#include <regex>

#include "base/process.hpp"
#include "base/units.hpp"
#include "run/audit/node.hpp"
#include "run/audit/survey.hpp"
#include "run/slurm/overlapping_step.hpp"
#include "system/audit/job_output.hpp"
#include "system/audit/job_processes.hpp"

namespace cnnbench::audit {
namespace {

using slurm::ListedJob;

Outcome outcome_of_job(const JobReport& job) {
  const bool whole = std::ranges::all_of(job.parts, &JobPart::answered);
  return {job_text(job), job_to_json(job), whole};
}

/// For when Slurm cannot be asked, or does not know the job.
std::optional<Outcome> audit_without_slurm(const std::string& id, double seconds,
                                           const std::string& why) {
  const Share share{id, host_name()};
  const std::vector<pid_t> roots = JobProcesses(share).new_roots();
  if (roots.empty()) return {};
  const auto uid = static_cast<uid_t>(user_of_process(roots.back()).value_or(-1));
  const passwd* owner = ::getpwuid(uid);
  JobReport job{id, owner != nullptr ? owner->pw_name : std::to_string(uid), "", utc_text()};
  job.notes.push_back(
      fmt::format("this covers only this node, and not the job's GPUs, since {}", why));
  job.parts.push_back({share, id, {}, 1, watch_shares({share}, seconds, true)[0]});
  return outcome_of_job(job);
}

std::string last_line_of(const Error& error) { return split(error.what(), '\n').back(); }

Outcome audit_unlisted_job(const std::string& id, double seconds, const std::string& why) {
  std::string of_sacct = "sacct does not know it";
  try {
    if (auto outcome = audit_finished_job(id)) return *outcome;
  } catch (const Error& error) {
    of_sacct = "sacct cannot tell: " + last_line_of(error);
  }
  if (auto outcome = audit_without_slurm(id, seconds, why)) return *outcome;
  throw InputError("no process of job {} can be read on this node; {}; {}", quote(id), why,
                   of_sacct);
}

bool has_job_ended(const ListedJob& job) {
  static const std::regex kEnded(
      "COMPLET(ED|ING)|CANCELLED|FAILED|TIMEOUT|PREEMPTED|DEADLINE|OUT_OF_MEMORY|(NODE|BOOT)_FAIL");
  return std::regex_match(job.state, kEnded);
}

std::string state_of_job(const ListedJob& job) {
  return fmt::format("job {} is {}{}", job.label, job.state,
                     job.reason == "None" ? "" : " (" + job.reason + ")");
}

bool is_job_running(const ListedJob& job) { return job.state == "RUNNING"; }

}  // namespace

Outcome audit_job(const std::string& id, const VisitOptions& options) {
  if (id.size() > 30 || !std::regex_match(id, std::regex(R"(0*[1-9]\d*([_+]\d+)?)")))
    throw InputError("--job must be an id such as 123, 123_4 or 123+1, not {}", quote(id));
  std::vector<ListedJob> listed;
  try {
    listed = slurm::list_jobs(id);
  } catch (const Error& error) {
    return audit_unlisted_job(id, options.seconds, "squeue failed: " + last_line_of(error));
  }
  // An array's last task has the array's number for its own.
  if (environment_variable("SLURM_JOB_ID") == id && environment_variable("SLURM_ARRAY_TASK_ID"))
    std::erase_if(listed, [&](const ListedJob& job) { return job.id != id; });
  if (listed.empty()) return audit_unlisted_job(id, options.seconds, "squeue does not list it");
  if (std::ranges::all_of(listed, has_job_ended))
    return audit_unlisted_job(id, options.seconds, state_of_job(listed[0]));
  std::map<std::string, std::vector<std::string>> left_out;
  for (const ListedJob& job : listed) {
    if (!is_job_running(job)) left_out[job.state].push_back(job.label);
  }
  if (std::ranges::none_of(listed, is_job_running)) {
    throw InputError("{}, so there is nothing to watch",
                     state_of_job(*std::ranges::find_if_not(listed, has_job_ended)));
  }
  std::erase_if(listed, std::not_fn(is_job_running));
  const ListedJob& first = listed[0];
  if (!options.ssh && !slurm::may_start_step(first) &&
      std::ranges::none_of(first.nodes, is_this_node)) {
    throw InputError(
        "job {} belongs to {}, and Slurm lets nobody else into it; run this as root, "
        "or add --ssh if you may log in to its nodes",
        id, first.user);
  }
  JobReport job = survey_jobs(listed, id, options)[0];
  for (const auto& [state, labels] : left_out)
    job.notes.push_back(fmt::format("left out as {}: {}", state, join(labels, ", ")));
  return outcome_of_job(job);
}

Outcome audit_all_jobs(const VisitOptions& options) {
  std::vector<ListedJob> listed = slurm::list_jobs();
  std::erase_if(listed, std::not_fn(is_job_running));
  const auto closed = std::erase_if(
      listed, [&](const ListedJob& job) { return !options.ssh && !slurm::may_start_step(job); });
  if (closed > 0) {
    std::cerr << fmt::format(
        "Running jobs of other users that are left out: {}. They need root, or --ssh.\n", closed);
  }
  if (listed.empty()) return {"No job that you may inspect is running.\n", Json::array()};
  const std::string heading = fmt::format("Running jobs at {}, each watched for {}:\n\n",
                                          utc_text(), format_duration(options.seconds));
  std::vector<JobReport> jobs = survey_jobs(listed, "", options);
  rank_by_waste(jobs);
  const bool whole = std::ranges::all_of(jobs, [](const JobReport& job) {
    return job.ended || std::ranges::all_of(job.parts, &JobPart::answered);
  });
  return {heading + ranking_text(jobs), each(jobs, job_to_json), whole};
}

}  // namespace cnnbench::audit
