#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "base/process.hpp"
#include "cli/command.hpp"
#include "cli/matrix_file.hpp"
#include "run/audit/jobs.hpp"
#include "run/audit/node.hpp"
#include "run/campaign/toolchain_audit.hpp"
#include "run/matrix/matrix.hpp"
#include "schema/values.hpp"
#include "system/audit/auditor.hpp"
#include "system/audit/job_output.hpp"

namespace cnnbench {
namespace {

void pause_until_due(const audit::Auditor& auditor) {
  std::this_thread::sleep_for(
      std::chrono::duration<double>(std::max(0.0, auditor.seconds_until_due())));
}

audit::Report watch_running(pid_t root, double seconds) {
  catch_stop_signals();
  audit::Auditor auditor({.roots = {root}, .ignored = ::getpid()});
  const double end = monotonic_seconds() + seconds;
  do {
    pause_until_due(auditor);
  } while (auditor.sample() && monotonic_seconds() < end && stop_signal() == 0);
  return auditor.report();
}

/// The command keeps our terminal and our process group, so it behaves as it would without us.
std::pair<audit::Report, int> watch_command(const std::vector<std::string>& command,
                                            double seconds) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);  // so that orphans stay in view
  std::signal(SIGCHLD, SIG_DFL);
  audit::Auditor auditor(
      {.roots = {::getpid()}, .ignored = ::getpid(), .command = join(command, " ")});
  const double end = monotonic_seconds() + seconds;
  const pid_t child = ::fork();
  if (child < 0) throw Error("cannot start {}: {}", command[0], last_system_error());
  if (child == 0) become(command);
  catch_stop_signals();
  for (bool passed_on = false;;) {
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != child) continue;
      if (monotonic_seconds() < end) auditor.sample();
      return {auditor.report(), WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status)};
    }
    // A terminal sends Ctrl-C to the command by itself.
    const bool from_terminal = stop_signal() == SIGINT && ::tcgetpgrp(STDIN_FILENO) == ::getpgrp();
    if (stop_signal() != 0 && !from_terminal && !std::exchange(passed_on, true))
      ::kill(child, stop_signal());
    if (monotonic_seconds() < end) auditor.sample_if_due();
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
}

int publish(const Arguments& arguments, const std::string& text, const Json& json, int status) {
  const auto file = arguments.value("json");
  if (file == "-") {
    std::cout << json_document(json);
    return status;
  }
  std::cout << text;
  if (file) write_file(*file, json_document(json));
  return status;
}

int audit_in_slurm(const Arguments& arguments, double seconds) {
  const audit::VisitOptions options{
      .seconds = seconds,
      .timeout = read_number("--timeout", arguments.value("timeout").value_or("60"), 1, 1e9),
      .parallel = arguments.integer("parallel", 32, 1, 1024),
      .ssh = arguments.on("ssh")};
  catch_stop_signals();
  const auto job = arguments.value("job");
  const audit::Outcome outcome =
      job ? audit::audit_job(*job, options) : audit::audit_all_jobs(options);
  return publish(arguments, audit::fit_for_terminal(outcome.text), outcome.json,
                 outcome.is_whole ? kExitOk : kExitNotOk);
}

int run_audit(const Arguments& arguments) {
  const std::vector<std::string> command = arguments.all("COMMAND");
  const auto job = arguments.value("job");
  const pid_t pid = arguments.integer("pid", 0, 1, std::numeric_limits<pid_t>::max());
  const bool all = arguments.on("all");
  const auto shares = arguments.value("shares");
  if (std::ranges::count(
          std::array{!command.empty(), job.has_value(), all, pid > 0, shares.has_value()}, true) !=
      1)
    throw InputError("audit needs one of --pid, --job, --all and `-- COMMAND`");
  for (const char* flag : {"ssh", "parallel", "timeout"}) {
    if (arguments.value(flag) && !job && !all) throw InputError("--{} needs --job or --all", flag);
  }
  const auto limit = arguments.value("seconds");
  const double seconds = limit             ? read_number("--seconds", *limit, all ? 1 : 0.1, 1e9)
                         : command.empty() ? 10
                                           : INFINITY;
  if (const auto file = arguments.value("json");
      file && ::access(fs::absolute(*file).parent_path().c_str(), W_OK) != 0) {
    throw InputError("cannot write {}: {}", *file, last_system_error());
  }
  if (const auto path = arguments.value("matrix")) {
    if (command.empty()) throw InputError("--matrix needs `-- COMMAND`");
    const Machine machine = this_machine();
    const Matrix matrix = read_matrix(find_matrix(*path), {}, machine);
    catch_stop_signals();
    const std::vector<ToolchainAudit> audits =
        audit_under_toolchains(matrix.cells, machine, command, seconds);
    const int worst = std::ranges::max(audits, {}, &ToolchainAudit::status).status;
    return publish(arguments, toolchain_audits_text(audits), toolchain_audits_json(audits), worst);
  }
  if (shares) {
    audit::answer_for_shares(*shares, seconds);
    return kExitOk;
  }
  if (job || all) return audit_in_slurm(arguments, seconds);
  if (pid > 0 && !read_stat(pid)) throw InputError("there is no process {} that you may see", pid);
  const auto [report, status] = command.empty() ? std::pair{watch_running(pid, seconds), kExitOk}
                                                : watch_command(command, seconds);
  return publish(arguments, audit::report_text(report), audit::report_to_json(report), status);
}

}  // namespace

Command audit_command() {
  return {"audit",
          "Say how many cores a job really uses, why, and the fix",
          {{"COMMAND", kPositionals, "After `--`: a command to run and watch"},
           flag_with("pid", "PID", "Watch this process and its children"),
           flag_with("job", "ID",
                     "Watch this Slurm job on all its nodes, or look up one that has ended"),
           {"all", kSwitch, "Rank the running Slurm jobs that you may inspect by their waste"},
           {"ssh", kSwitch, "Reach the nodes by ssh, and not by a step in each job"},
           flag_with("parallel", "N", "The most steps or ssh connections at a time (default: 32)"),
           flag_with("timeout", "SECONDS",
                     "How long to wait for a node, beyond --seconds (default: 60)"),
           flag_with("seconds", "SECONDS", "How long to watch (default: 10, or all of a command)"),
           flag_with("matrix", "MATRIX", "Run the command under each of this matrix's toolchains"),
           flag_with("json", "FILE", "Write everything to this file, or to standard output for -"),
           flag_with("shares", "REQUEST", "For the audit's own use: what a node is to watch")},
          run_audit,
          {"cnnbench audit -- python train.py", "cnnbench audit --job 12345 --seconds 30",
           "cnnbench audit --all --json waste.json"}};
}

}  // namespace cnnbench
