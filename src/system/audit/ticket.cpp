#include "system/audit/ticket.hpp"

#include "base/units.hpp"

namespace cnnbench::audit {
namespace {

std::string meaning_of_finding(const std::string& code) {
  static const std::map<std::string, std::string> kMeanings{
      {"cgroup_quota",
       "A CPU quota keeps stopping the job, so it cannot use all the cores that it sees."},
      {"affinity", "Its threads are tied to a few of its cores, so the other cores stand idle."},
      {"thread_limit", "An environment variable limits it to fewer threads than it has cores."},
      {"waiting", "It spends most of its time waiting, and its cores stand idle meanwhile."},
      {"serial",
       "It runs fewer threads than it has cores, so fewer cores would likely do as well."},
      {"contention", "Other work takes time from its cores. This is not the fault of the job."},
      {"oversubscribed", "It runs more threads than it has cores, and they slow each other down."},
      {"smt_shared", "Some of its threads share a core while other cores stand idle."},
      {"numa_remote", "Much of its memory is far from the cores that use it, which slows it down."},
      {"slow_clock",
       "The node's processors run below their speed. This is not the fault of the job."},
      {"node_unused",
       "It holds nodes on which it runs nothing. Asking for more nodes does not by "
       "itself spread a program over them."},
      {"gpu_starved", "Its GPUs wait for much of the time, most often for data from the CPUs."},
      {"gpu_idle", "It holds GPUs that do no work, and no other job can have them."},
      {"gpu_unused", "It holds GPUs that it does not use at all, and no other job can have them."}};
  return value_or(kMeanings, code, fmt::format("It has the finding {}.", quote(code)));
}

/// A fix is a command, a comment, or both.
std::string advice_of_fix(const std::string& fix) {
  if (fix.starts_with("# ")) return fmt::format("Our advice: {}.", fix.substr(2));
  const std::size_t comment = fix.find("  # ");
  return fmt::format("Please try `{}`{}.", fix.substr(0, comment),
                     comment == std::string::npos ? "" : " (" + fix.substr(comment + 4) + ")");
}

}  // namespace

std::string some_hosts(const std::vector<std::string>& hosts, std::size_t most) {
  if (hosts.size() <= most) return join(hosts, ", ");
  return fmt::format("{} and {} more", join({hosts.data(), hosts.data() + most}, ", "),
                     hosts.size() - most);
}

std::string job_title(const JobReport& job) {
  return fmt::format("Job {}{} of {}", job.job,
                     job.name.empty() ? "" : " (" + quote(job.name) + ")", job.user);
}

std::string ticket_text(const JobReport& job, const JobTotals& totals, const JobFinding& finding) {
  return fmt::format(
      "{} was watched on {} for {} at {}. {} On {}, {}. {} The job may behave differently at "
      "other times.",
      job_title(job), some_hosts(finding.hosts), format_duration(totals.sum.seconds), job.date,
      meaning_of_finding(finding.code), finding.hosts[0], finding.evidence,
      advice_of_fix(finding.fix));
}

}  // namespace cnnbench::audit
