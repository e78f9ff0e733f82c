#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "base/process.hpp"
#include "cli/command.hpp"
#include "run/campaign/toolchain_audit.hpp"
#include "run/matrix/matrix.hpp"
#include "schema/values.hpp"
#include "system/audit/auditor.hpp"
#include "system/provenance.hpp"

namespace cnnbench {
namespace {

void pause_until_due(const audit::Auditor& auditor) {
  std::this_thread::sleep_for(
      std::chrono::duration<double>(std::max(0.0, auditor.seconds_until_due())));
}

/// Processes that Slurm started for a job on this node, whose parents are its daemons.
std::vector<pid_t> processes_of_job(const std::string& id) {
  std::vector<pid_t> found;
  for (const pid_t pid : list_ids("/proc")) {
    auto environment = read_environment(pid).value_or(std::map<std::string, std::string>{});
    const bool named =
        environment["SLURM_JOB_ID"] == id ||
        environment["SLURM_ARRAY_JOB_ID"] + "_" + environment["SLURM_ARRAY_TASK_ID"] == id;
    if (named && pid != ::getpid()) found.push_back(pid);
  }
  if (found.empty())
    throw InputError(
        "no process of job {} can be read on this node; run this on its node, as its owner",
        quote(id));
  return found;
}

audit::Report watch_running(const std::vector<pid_t>& roots, double seconds) {
  catch_stop_signals();
  audit::Auditor auditor({.roots = roots, .ignored = ::getpid()});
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

int run_audit(const Arguments& arguments) {
  const std::vector<std::string> command = arguments.all("COMMAND");
  const auto job = arguments.value("job");
  const pid_t pid = arguments.integer("pid", 0, 1, std::numeric_limits<pid_t>::max());
  if ((command.empty() ? 0 : 1) + (job ? 1 : 0) + (pid > 0 ? 1 : 0) != 1)
    throw InputError("audit needs one of --pid, --job and `-- COMMAND`");
  const auto limit = arguments.value("seconds");
  const double seconds = limit             ? read_number("--seconds", *limit, 0.1, 1e9)
                         : command.empty() ? 10
                                           : INFINITY;
  if (const auto file = arguments.value("json");
      file && ::access(fs::absolute(*file).parent_path().c_str(), W_OK) != 0) {
    throw InputError("cannot write {}: {}", *file, last_system_error());
  }
  if (const auto path = arguments.value("matrix")) {
    if (command.empty()) throw InputError("--matrix needs `-- COMMAND`");
    const Machine machine = this_machine();
    const Matrix matrix = read_matrix(*path, {}, machine);
    catch_stop_signals();
    const std::vector<ToolchainAudit> audits =
        audit_under_toolchains(matrix.cells, machine, command, seconds);
    const int worst = std::ranges::max(audits, {}, &ToolchainAudit::status).status;
    return publish(arguments, toolchain_audits_text(audits), toolchain_audits_json(audits), worst);
  }
  if (pid > 0 && !read_stat(pid)) throw InputError("there is no process {} that you may see", pid);
  const auto [report, status] =
      command.empty()
          ? std::pair{watch_running(job ? processes_of_job(*job) : std::vector{pid}, seconds),
                      kExitOk}
          : watch_command(command, seconds);
  return publish(arguments, audit::report_text(report), audit::report_to_json(report), status);
}

}  // namespace

Command audit_command() {
  return {"audit",
          "Say how many cores a job really uses, why, and the fix",
          {{"COMMAND", kPositionals, "After `--`: a command to run and watch"},
           {"pid", kValue, "Watch this process and its children"},
           {"job", kValue, "Watch this Slurm job's processes on this node"},
           {"seconds", kValue, "How long to watch (default: 10, or all of a command)"},
           {"matrix", kValue, "Run the command under each of this matrix's toolchains"},
           {"json", kValue, "Write everything to this file, or to standard output for -"}},
          run_audit};
}

}  // namespace cnnbench
