#include "run/slurm/slurm.hpp"

#include <unistd.h>

#include <regex>
#include <set>
#include <thread>

#include "base/child_process.hpp"
#include "base/process.hpp"

namespace cnnbench::slurm {
namespace {

/// Inside an allocation, sbatch would hand that job's memory and shape on to the new one. A user's
/// defaults for squeue and sinfo would hide jobs and nodes.
Captured run_tool(std::vector<std::string> command) {
  static const std::regex kMisleading(
      "(SQUEUE|SINFO)_.*|SLURM_TIME_FORMAT|"
      "SLURM_(JOB|STEP|ARRAY|RESTART|MEM|CPU|GPU|TRES|NTASKS|NPROCS|THREADS).*");
  const std::vector<std::string> clean = env_without(kMisleading);
  command.insert(command.begin(), clean.begin(), clean.end());
  return capture(command);
}

}  // namespace

std::vector<std::string> env_without(const std::regex& names) {
  std::vector<std::string> command{"env"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = split(*entry, '=')[0];
    if (std::regex_match(name, names)) command.push_back("--unset=" + name);
  }
  return command;
}

bool is_installed() {
  return capture({"/bin/sh", "-c", "command -v sbatch || command -v sinfo"}).status == 0;
}

std::vector<std::string> ask(std::vector<std::string> command, const std::string& clusters) {
  constexpr int kLongestPause = 8;
  if (!clusters.empty()) command.insert(command.begin() + 1, "--clusters=" + clusters);
  for (int pause = 1;; pause *= 2) {
    const auto [status, output] = run_tool(command);
    // With --clusters, squeue can fail to reach one of them and still exit with 0.
    const bool timed_out = output.find("Socket timed out") != std::string::npos;
    if (status == 0 && !timed_out && output.find("Unable to contact") == std::string::npos)
      return output.empty() ? std::vector<std::string>{} : split(output, '\n');
    if (!timed_out || pause > kLongestPause) throw Error("{}", output);
    std::this_thread::sleep_for(std::chrono::seconds(pause));
  }
}

Job submit(const fs::path& script, const std::vector<std::string>& options,
           const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"sbatch", "--parsable"};
  command.insert(command.end(), options.begin(), options.end());
  command.push_back(script.string());
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Captured result = run_tool(command);
  const std::string message = join(split(result.output, '\n'), "; ");
  if (result.status != 0 && message.find("MaxSubmit") != std::string::npos)
    throw LimitError("{}", message);
  // Site plug-ins print lines of their own before the id.
  const auto fields = split(split(result.output, '\n').back(), ';');
  if (result.status != 0 || !parse_integer(fields[0])) throw Error("{}", message);
  return {fields[0], fields.size() > 1 ? fields[1] : ""};
}

std::vector<Job> queued_jobs(const std::string& clusters) {
  constexpr std::string_view kHeading = "CLUSTER: ";
  std::vector<Job> jobs;
  std::string cluster = clusters;
  for (const std::string& line : ask({"squeue", "--all", "--noheader",
                                      fmt::format("--user={}", ::getuid()), "--format=%F|%n|%o"},
                                     clusters)) {
    if (line.starts_with(kHeading)) cluster = line.substr(kHeading.size());
    if (const auto fields = split(line, '|'); fields.size() >= 3)
      jobs.push_back(
          {fields[0], cluster, join({fields.begin() + 2, fields.end()}, "|"), fields[1]});
  }
  return jobs;
}

std::map<std::string, JobState> job_states(const std::string& clusters) {
  static const std::set<std::string> kEnded{"boot_fail",     "cancelled", "completed",
                                            "deadline",      "failed",    "node_fail",
                                            "out_of_memory", "preempted", "timeout"};
  std::map<std::string, JobState> jobs;
  for (const std::string& line :
       ask({"squeue", "--all", "--noheader", "--array", "--states=all",
            fmt::format("--user={}", ::getuid()), "--format=%F|%K|%T|%N|%M|%r"},
           clusters)) {
    const auto fields = split(line, '|');
    if (fields.size() < 6) continue;
    const std::string state = to_lower(fields[2]);
    jobs[fields[0] + (parse_integer(fields[1]) ? "_" + fields[1] : "")] = {
        state, !kEnded.contains(state), fields[3], fields[4], fields[5]};
  }
  return jobs;
}

int most_tasks() {
  std::int64_t most = 1000;
  const std::string config = capture({"scontrol", "show", "config"}).output;
  // Our tasks count from 1, and the highest index allowed is one below the limit.
  if (std::smatch match;
      std::regex_search(config, match, std::regex(R"(MaxArraySize\s*=\s*(\d+))"))) {
    most = parse_integer(match.str(1)).value_or(0) - 1;
  }
  const std::string user = "user=" + environment_variable("USER").value_or("");
  const Captured limits = capture(
      {"sacctmgr", "--noheader", "--parsable2", "show", "association", user, "format=MaxSubmit"});
  for (const std::string& line : split(limits.status == 0 ? limits.output : "", '\n')) {
    if (const auto limit = parse_integer(line))
      most = std::min(most, *limit - std::ssize(queued_jobs()) - 1);
  }
  return static_cast<int>(std::max<std::int64_t>(1, most));
}

}  // namespace cnnbench::slurm
