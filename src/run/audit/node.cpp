#include "run/audit/node.hpp"

#include <unistd.h>

#include <iostream>
#include <list>
#include <thread>

#include "base/process.hpp"
#include "system/audit/auditor.hpp"
#include "system/audit/job_processes.hpp"
#include "system/sensors/job_gpus.hpp"

namespace cnnbench::audit {
namespace {

constexpr std::string_view kAnswerTag = "cnnbench-audit ";

class ShareWatch {
 public:
  ShareWatch(const Share& share, double seconds)
      : share_(share),
        gpus_(share),
        processes_(share),
        auditor_({.roots = processes_.new_roots(),
                  .ignored = ::getpid(),
                  .grant = share.uid ? std::optional(Grant{share.cores, share.cpus_per_core})
                                     : std::nullopt,
                  .new_roots = [this] { return processes_.new_roots(); }}),
        end_(monotonic_seconds() + seconds) {}
  ShareWatch(const ShareWatch&) = delete;
  ShareWatch& operator=(const ShareWatch&) = delete;

  /// Samples what is due, and returns whether there is more to watch.
  bool advance(bool until_gone) {
    if (done_) return false;
    gpus_.sample();
    const double now = monotonic_seconds();
    done_ = now >= end_;
    if (!done_ && auditor_.seconds_until_due() > 0) return true;
    const bool had_processes = std::exchange(has_processes_, auditor_.sample(now));
    if (until_gone && had_processes && !has_processes_) gone_ = done_ = true;
    return !done_;
  }

  NodeReport report() const {
    Report report = auditor_.report();
    // Under hidepid, another user's job would look absent.
    if (report.threads.empty() && share_.uid != static_cast<int>(::getuid()) && !read_stat(1))
      return {share_.job, "the node hides other users' processes from you"};
    if (gone_) report.notes.emplace_back("the job's processes ended, and the audit with them");
    NodeReport node = make_node_report(share_, std::move(report), gpus_.report());
    node.has_processes = has_processes_ || gone_;
    return node;
  }

 private:
  Share share_;
  JobGpus gpus_;
  JobProcesses processes_;
  Auditor auditor_;
  double end_;
  bool has_processes_ = false;
  bool gone_ = false;
  bool done_ = false;
};

}  // namespace

std::vector<NodeReport> watch_shares(const std::vector<Share>& shares, double seconds,
                                     bool until_gone) {
  std::list<ShareWatch> watches;
  for (const Share& share : shares) watches.emplace_back(share, seconds);
  for (bool more = !shares.empty(); more && stop_signal() == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    more = false;
    for (ShareWatch& watch : watches) more = watch.advance(until_gone) || more;
  }
  return each(watches, &ShareWatch::report);
}

std::vector<std::string> node_command_for(const std::vector<Share>& shares, double seconds) {
  return {fs::read_symlink("/proc/self/exe"), "audit", fmt::format("--seconds={}", seconds),
          "--shares=" + encode(shares).dump()};
}

void answer_for_shares(const std::string& request, double seconds) {
  std::vector<Share> shares;
  try {
    decode(Json::parse(request), shares);
  } catch (const Json::exception&) {
    throw InputError("--shares is for the audit's own use, and cannot be {}", quote(request));
  }
  if (environment_variable(kAuditStepVariable)) {
    const auto node = environment_variable("SLURMD_NODENAME");
    std::erase_if(shares, [&](const Share& share) { return share.node != node; });
  }
  if (shares.empty()) throw InputError("--shares has nothing for the node {}", host_name());
  ::alarm(static_cast<unsigned>(seconds) + 300);  // so that nothing stays behind in the job
  catch_stop_signals();
  const std::string answer = encode(watch_shares(shares, seconds, false))
                                 .dump(-1, ' ', true, Json::error_handler_t::replace);
  throw_if_stopped();
  // srun mixes the nodes' output, and keeps only lines of under 1,024 bytes whole.
  constexpr std::size_t kPiece = 700;
  for (std::size_t at = 0; at < answer.size(); at += kPiece)
    std::cout << kAnswerTag << shares[0].node << ' ' << answer.substr(at, kPiece) << '\n'
              << std::flush;
}

Answers read_answers(const std::string& output) {
  Answers answers;
  std::map<std::string, std::string> texts;
  for (const std::string& line : split(output, '\n')) {
    const std::size_t space = line.find(' ', kAnswerTag.size());
    if (line.starts_with(kAnswerTag) && space != std::string::npos) {
      texts[line.substr(kAnswerTag.size(), space - kAnswerTag.size())] += line.substr(space + 1);
    } else if (!trim(line).empty()) {
      answers.other_lines.emplace_back(trim(line));
    }
  }
  for (const auto& [node, text] : texts) {
    try {
      answers.by_node.emplace(node, decoded<std::vector<NodeReport>>(Json::parse(text)));
    } catch (const std::exception&) {
      answers.other_lines.push_back(fmt::format("the answer of {} cannot be read", node));
    }
  }
  return answers;
}

}  // namespace cnnbench::audit
