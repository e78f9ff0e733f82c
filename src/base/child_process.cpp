#include "base/child_process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cmath>
#include <csignal>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace cnnbench {

/// In memory that the guardian shares.
struct ChildProcess::Report {
  std::atomic<int> pauses = 0;
  int status = SIGKILL;  // stays if the guardian itself is killed
  rusage usage{};
};

namespace {

/// Blocks signals for its lifetime, so that one between a check and a wait is not missed.
class SignalBlock {
 public:
  SignalBlock(std::initializer_list<int> signals) {
    sigemptyset(&blocked_);
    for (const int signal : signals) sigaddset(&blocked_, signal);
    pthread_sigmask(SIG_BLOCK, &blocked_, &before_);
  }
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;
  ~SignalBlock() { lift(); }

  void lift() const { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// The signal that came, or -1.
  int wait(double seconds) const {
    double whole = 0;
    const double fraction = std::modf(seconds, &whole);
    const timespec limit{static_cast<time_t>(whole), static_cast<long>(fraction * 1e9)};
    return sigtimedwait(&blocked_, nullptr, &limit);
  }

 private:
  sigset_t blocked_{};
  sigset_t before_{};
};

/// Reaps what has ended, and returns whether the child is among it.
bool follow(pid_t child, ChildProcess::Report& report) {
  int status = 0;
  rusage usage{};
  for (pid_t pid = 0; (pid = ::wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0;) {
    if (pid != child) continue;
    if (WIFEXITED(status) || WIFSIGNALED(status)) {
      report.status = status;
      report.usage = usage;
      return true;
    }
    ++report.pauses;
  }
  return false;
}

void kill_descendants() {
  while (::waitpid(-1, nullptr, WNOHANG) >= 0) {
    for (const ProcessStat& process : ProcessTree({::getpid()}).read()) {
      if (process.id != ::getpid()) ::kill(process.id, SIGKILL);
    }
    ::usleep(2000);
  }
}

// SIGTERM comes first, since a launcher or a container's client must pass it on.
void guard(pid_t child, const SignalBlock& signals, ChildProcess::Report& report) {
  constexpr double kGraceSeconds = 3;
  double deadline = INFINITY;
  while (!follow(child, report)) {
    if (monotonic_seconds() > deadline) ::kill(child, SIGKILL);
    if (signals.wait(std::isinf(deadline) ? 60 : 0.1) == SIGTERM && std::isinf(deadline)) {
      ::kill(-child, SIGTERM);
      ::kill(-child, SIGCONT);
      deadline = monotonic_seconds() + kGraceSeconds;
    }
  }
  kill_descendants();
}

/// Returns 0 in a new process that leads its own group, and gets `signal` when this one dies.
pid_t fork_dependant(int signal) {
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid >= 0) ::setpgid(pid, pid);
  if (pid == 0) {
    ::prctl(PR_SET_PDEATHSIG, signal);
    if (::getppid() != parent) ::_exit(127);
  }
  return pid;
}

std::shared_ptr<ChildProcess::Report> shared_report() {
  using Report = ChildProcess::Report;
  void* memory =
      ::mmap(nullptr, sizeof(Report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw Error("cannot start a process: {}", last_system_error());
  return {new (memory) Report, [](Report* report) { ::munmap(report, sizeof(Report)); }};
}

bool has_ended(pid_t pid) {
  siginfo_t info{};
  ::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT);
  return info.si_pid == pid;
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command, const fs::path& log)
    : report_(shared_report()), started_(monotonic_seconds()) {
  const File input("/dev/null", O_RDONLY);
  const File output(log, O_WRONLY | O_CREAT | O_APPEND);
  // An inherited SIG_IGN would make the kernel discard the child's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  const SignalBlock signals{SIGCHLD, SIGTERM};
  guardian_ = fork_dependant(SIGTERM);
  if (guardian_ < 0) throw Error("cannot start {}: {}", command.at(0), last_system_error());
  if (guardian_ > 0) return;
  ::prctl(PR_SET_NAME, "cnnbench-guard");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::dup2(input.descriptor(), STDIN_FILENO);
  ::dup2(output.descriptor(), STDOUT_FILENO);
  ::dup2(output.descriptor(), STDERR_FILENO);
  const pid_t child = fork_dependant(SIGKILL);
  if (child == 0) {
    std::signal(SIGTERM, SIG_DFL);
    signals.lift();
    become(command);
  }
  if (child > 0) guard(child, signals, *report_);
  ::_exit(0);
}

ChildProcess::~ChildProcess() {
  if (guardian_ > 0) kill();
}

std::optional<ProcessExit> ChildProcess::wait(double seconds) {
  const SignalBlock block{SIGCHLD};
  if (!has_ended(guardian_)) block.wait(seconds);
  return has_ended(guardian_) ? std::optional(reap()) : std::nullopt;
}

ProcessExit ChildProcess::kill() {
  ::kill(guardian_, SIGTERM);
  ::kill(guardian_, SIGCONT);
  return reap();
}

int ChildProcess::pauses() const { return report_->pauses; }

ProcessExit ChildProcess::reap() {
  while (::waitpid(guardian_, nullptr, 0) < 0 && errno == EINTR) continue;
  guardian_ = -1;
  const int status = report_->status;
  return {.code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .wall_seconds = monotonic_seconds() - started_,
          .peak_memory_bytes = 1024.0 * static_cast<double>(report_->usage.ru_maxrss)};
}

bool survives(const std::function<void()>& work) {
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t pid = fork_dependant(SIGKILL);
  if (pid < 0) throw Error("cannot start a process: {}", last_system_error());
  if (pid == 0) {
    constexpr rlimit kNoCoreFile{0, 0};
    ::setrlimit(RLIMIT_CORE, &kNoCoreFile);
    ::close(STDERR_FILENO);
    ::alarm(60);
    work();
    ::_exit(0);
  }
  int status = 0;
  while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

Captured capture(const std::vector<std::string>& command) {
  const TemporaryFolder folder;
  ChildProcess child(command, folder.path() / "output");
  std::optional<ProcessExit> exit;
  while (!(exit = child.wait(1))) throw_if_stopped();
  return {exit->shell_status(), std::string(trim(read_file(folder.path() / "output")))};
}

}  // namespace cnnbench
