#include "run/audit/visits.hpp"

#include <fcntl.h>

#include <deque>
#include <iostream>
#include <list>
#include <thread>

#include "base/child_process.hpp"
#include "base/process.hpp"
#include "base/units.hpp"
#include "run/audit/node.hpp"
#include "run/slurm/overlapping_step.hpp"
#include "system/audit/job_processes.hpp"

namespace cnnbench::audit {
namespace {

constexpr std::size_t kMostNodesOfStep = 256;  // whose shares fit into one argument
constexpr std::size_t kLongestReason = 300;
constexpr double kSecondsBetweenVisits = 0.1;
constexpr std::size_t kMostAnswerBytes = std::size_t{1} << 28U;

/// One step on some nodes of a job, or one ssh to a node for all of its jobs.
struct Visit {
  std::vector<RemotePart> parts;
  std::size_t gpu_request = 0;  ///< in `gpu_requests_of`
  bool may_leave_out_nodes = true;
};

std::deque<Visit> plan_visits(const std::vector<RemotePart>& parts, bool ssh) {
  std::deque<Visit> visits;
  // A step has the same number of GPUs on each of its nodes.
  std::map<std::pair<std::string, std::size_t>, Visit*> open;
  for (const RemotePart& remote : parts) {
    const Share& share = remote.part->share;
    Visit*& visit = ssh ? open[{share.node, 0}] : open[{share.job, share.gpus.size()}];
    if (visit == nullptr || visit->parts.size() == kMostNodesOfStep) visit = &visits.emplace_back();
    visit->parts.push_back(remote);
  }
  return visits;
}

/// Older versions refuse a step some of the job's own GPUs, such as those of two types. It then
/// asks as the job did, and at last for none, which may leave their use unknown.
std::array<std::optional<std::size_t>, 3> gpu_requests_of(const Visit& visit) {
  return {visit.parts[0].part->share.gpus.size(), std::nullopt, 0};
}

std::vector<std::string> command_of_visit(const Visit& visit, const VisitOptions& options) {
  const auto shares =
      each(visit.parts, [](const RemotePart& remote) { return remote.part->share; });
  std::vector<std::string> task = node_command_for(shares, options.seconds);
  if (!options.ssh) {
    const auto gpus = gpu_requests_of(visit).at(visit.gpu_request);
    return slurm::overlapping_step(*visit.parts[0].listed, each(shares, &Share::node), gpus,
                                   fmt::format("{}=1", kAuditStepVariable), task);
  }
  if (const auto libraries = environment_variable("LD_LIBRARY_PATH"))
    task.insert(task.begin(), {"env", "LD_LIBRARY_PATH=" + *libraries});
  return {"ssh",
          "-xT",
          "-oBatchMode=yes",
          "--",
          visit.parts[0].host,
          join(each(task, shell_quote), " ")};
}

/// The first error, or else the last words.
std::string reason_among(std::vector<std::string> lines) {
  std::erase(lines, "srun: cluster configuration lacks support for cpu binding");
  if (lines.empty()) return "";
  const auto error = std::ranges::find_if(
      lines, [](const std::string& line) { return line.find("error:") != std::string::npos; });
  return ": " + (error != lines.end() ? *error : lines.back()).substr(0, kLongestReason);
}

class RunningVisit {
 public:
  RunningVisit(Visit visit, const VisitOptions& options)
      : visit_(std::move(visit)),
        limit_(options.seconds + options.timeout),
        deadline_(monotonic_seconds() + limit_),
        child_(command_of_visit(visit_, options), folder_.path() / "output") {
    for (const RemotePart& remote : visit_.parts) {
      if (remote.job->date.empty()) remote.job->date = utc_text();
    }
  }

  /// Returns whether it is over. It may then have added a repeat to `waiting`.
  bool finish(std::deque<Visit>& waiting) {
    std::string problem = "no answer";
    if (!child_.wait(0)) {
      if (stop_signal() == 0 && monotonic_seconds() < deadline_) return false;
      child_.kill();
      problem = stop_signal() != 0 ? "the audit was stopped"
                                   : "no answer within " + format_duration(limit_);
    }
    Answers answers =
        read_answers(File(folder_.path() / "output", O_RDONLY).read(kMostAnswerBytes));
    problem += reason_among(answers.other_lines);
    Visit repeat{{}, visit_.gpu_request, visit_.may_leave_out_nodes};
    bool some_failed = false;
    for (const RemotePart& remote : visit_.parts) {
      JobPart& part = *remote.part;
      std::vector<NodeReport>& reports = answers.by_node[part.share.node];
      const auto report = std::ranges::find(reports, part.share.job, &NodeReport::job);
      const auto failure = std::ranges::find_if(answers.other_lines, [&](const std::string& line) {
        return line.find("failed on node " + part.share.node + ":") != std::string::npos;
      });
      if (report != reports.end()) {
        part.report = std::move(*report);
      } else if (failure != answers.other_lines.end()) {
        part.report.problem = failure->substr(0, kLongestReason);
        some_failed = true;
      } else {
        part.report.problem = problem;
        repeat.parts.push_back(remote);
      }
    }
    // srun ends the whole step if it cannot start on one node.
    const bool refused = problem.find("Invalid generic resource") != std::string::npos;
    const bool repeats = some_failed
                             ? std::exchange(repeat.may_leave_out_nodes, false)
                             : refused && ++repeat.gpu_request < gpu_requests_of(visit_).size();
    if (repeats && !repeat.parts.empty()) waiting.push_front(repeat);
    return true;
  }

 private:
  Visit visit_;
  double limit_;
  double deadline_;
  TemporaryFolder folder_;
  ChildProcess child_;
};

}  // namespace

void visit_nodes(const std::vector<RemotePart>& parts, const VisitOptions& options) {
  std::deque<Visit> waiting = plan_visits(parts, options.ssh);
  if (const auto count = std::ssize(waiting); count > options.parallel) {
    const double rounds = std::ceil(static_cast<double>(count) / options.parallel);
    std::cerr << fmt::format(
        "{} {}, {} at a time, will take at least {}.\n", count, options.ssh ? "nodes" : "steps",
        options.parallel,
        format_duration(std::max(rounds * options.seconds,
                                 static_cast<double>(count) * kSecondsBetweenVisits)));
  }
  std::list<RunningVisit> running;
  for (double next = 0; !running.empty() || (!waiting.empty() && stop_signal() == 0);) {
    if (!waiting.empty() && std::ssize(running) < options.parallel && monotonic_seconds() >= next &&
        stop_signal() == 0) {
      running.emplace_back(std::move(waiting.front()), options);
      waiting.pop_front();
      next = monotonic_seconds() + kSecondsBetweenVisits;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    running.remove_if([&](RunningVisit& visit) { return visit.finish(waiting); });
  }
}

}  // namespace cnnbench::audit
