#include "run/slurm/submitted_jobs.hpp"

#include "base/fold.hpp"
#include "results/folder/terminal.hpp"

namespace cnnbench {
namespace {

std::string cut_to(const std::string& text, std::size_t width) {
  return text.size() <= width ? text : text.substr(0, width - 3) + "...";
}

/// Slurm's commonest reasons, in plain words.
std::string awaited(const slurm::JobState& job) {
  static const std::map<std::string, std::string> kWords{{"None", "its turn"},
                                                         {"Priority", "its turn"},
                                                         {"Resources", "free nodes"},
                                                         {"Dependency", "the other jobs"},
                                                         {"BeginTime", "its start time"}};
  return job.state == "pending" ? value_or(kWords, job.reason, job.reason) : "";
}

}  // namespace

const JobLookup::Answer& JobLookup::of_cluster(const std::string& cluster) {
  const auto [answer, is_new] = answers_.try_emplace(cluster);
  try {
    if (is_new) answer->second.jobs = slurm::job_states(cluster);
  } catch (const Error& error) {
    answer->second.failure = fmt::format("Slurm cannot be asked from here: {}", error.what());
  }
  return answer->second;
}

SubmittedJobs::SubmittedJobs(const Submission& submission, JobLookup& lookup) {
  const auto add = [&](const std::string& name, const Submission::Entry& entry, int task) {
    const JobLookup::Answer& answer = lookup.of_cluster(entry.cluster);
    if (!answer.failure.empty()) failure_ = answer.failure;
    const std::string id = entry.tasks > 1 ? fmt::format("{}_{}", entry.job, task) : entry.job;
    // Slurm forgets a job within minutes of its end, so the job notes its own nodes.
    const slurm::JobState forgotten{
        .state = answer.failure.empty() ? "ended" : "unknown",
        .nodes = system_text(submission.folder / "logs" / (id + ".nodes"))};
    return all_.emplace_back(SubmittedJob{id, name, task, value_or(answer.jobs, id, forgotten)});
  };
  for (const auto& [name, entry] : submission.entries) {
    if (entry.job.empty() && !submission.each_node)
      notes_.push_back(
          fmt::format("{} is not submitted: {}", name,
                      entry.excuse.empty() ? "`submit` was interrupted" : entry.excuse));
    for (int task = 1; !entry.job.empty() && task <= entry.tasks; ++task) {
      if (const SubmittedJob job = add(name, entry, task); job.now.is_live)
        live_[{name, task}] = job;
    }
  }
  if (!submission.merge.job.empty()) will_merge_ = add("merge", submission.merge, 1).now.is_live;
}

const SubmittedJob* SubmittedJobs::find_live(const std::string& name, int task) const {
  const auto found = live_.find({name, task});
  return found != live_.end() ? &found->second : nullptr;
}

std::string SubmittedJobs::table() const {
  constexpr std::size_t kLongestName = 20;
  constexpr std::size_t kLongestNodes = 32;
  if (all_.empty()) return "";
  const bool any_waits =
      std::ranges::any_of(all_, [](const SubmittedJob& job) { return !awaited(job.now).empty(); });
  Sheet sheet{{"job", "name", "state", "node", "time", any_waits ? "waits for" : ""}};
  for (const auto& [id, name, task, now] : all_) {
    sheet.push_back({id, cut_to(name, kLongestName), now.state,
                     now.nodes.empty() ? "-" : cut_to(now.nodes, kLongestNodes),
                     now.nodes.empty() || now.elapsed.empty() ? "-" : now.elapsed, awaited(now)});
  }
  std::string text;
  for (const std::string& line : split(to_text(sheet), '\n'))
    text += cut_to(line, kTerminalColumns) + "\n";
  return text;
}

std::string SubmittedJobs::summary() const {
  std::vector<std::string> lines = notes_;
  lines.push_back(!failure_.empty()
                      ? failure_
                      : fmt::format("Jobs still queued or running: {}{}", count_live(),
                                    will_merge_ ? ", besides the one that joins the results" : ""));
  return wrap_lines(join(lines, "\n") + "\n");
}

}  // namespace cnnbench
