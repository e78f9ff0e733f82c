#include "base/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstring>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace cnnbench {
namespace {

volatile std::sig_atomic_t received_signal = 0;

void record_signal(int signal) { received_signal = signal; }

/// Blocks SIGCHLD for its lifetime, so that an exit between a check and a wait is not missed.
class ChildSignalBlock {
 public:
  ChildSignalBlock() {
    sigemptyset(&blocked_);
    sigaddset(&blocked_, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &blocked_, &before_);
  }
  ChildSignalBlock(const ChildSignalBlock&) = delete;
  ChildSignalBlock& operator=(const ChildSignalBlock&) = delete;
  ~ChildSignalBlock() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  void wait(double seconds) const {
    double whole = 0;
    const double fraction = std::modf(seconds, &whole);
    const timespec limit{static_cast<time_t>(whole), static_cast<long>(fraction * 1e9)};
    sigtimedwait(&blocked_, nullptr, &limit);
  }

 private:
  sigset_t blocked_{};
  sigset_t before_{};
};

/// Leaves the child unreaped, so that its id still names its process group.
bool has_ended(pid_t pid) {
  siginfo_t info{};
  ::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT);
  return info.si_pid == pid;
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command, const fs::path& log)
    : started_(monotonic_seconds()) {
  const File input("/dev/null", O_RDONLY);
  const File output(log, O_WRONLY | O_CREAT | O_APPEND);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  // An inherited SIG_IGN would make the kernel discard the child's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw Error("cannot start {}: {}", command.at(0), last_system_error());
  if (pid_ == 0) {
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(input.descriptor(), STDIN_FILENO);
    ::dup2(output.descriptor(), STDOUT_FILENO);
    ::dup2(output.descriptor(), STDERR_FILENO);
    if (::getppid() == parent) ::execv(arguments[0], arguments.data());
    ::_exit(127);
  }
  ::setpgid(pid_, pid_);
}

ChildProcess::~ChildProcess() {
  if (pid_ > 0) kill();
}

std::optional<ProcessExit> ChildProcess::wait(double seconds) {
  const ChildSignalBlock block;
  if (!has_ended(pid_)) block.wait(seconds);
  if (!has_ended(pid_)) return std::nullopt;
  return kill();  // whatever the child left behind in its group
}

ProcessExit ChildProcess::kill() {
  ::kill(-pid_, SIGKILL);
  int status = 0;
  rusage usage{};
  while (::wait4(pid_, &status, 0, &usage) < 0 && errno == EINTR) continue;
  pid_ = -1;
  return {.code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .wall_seconds = monotonic_seconds() - started_,
          .peak_memory_bytes = 1024.0 * static_cast<double>(usage.ru_maxrss)};
}

double ChildProcess::cpu_seconds() const {
  const std::string stat = read_system_file(fmt::format("/proc/{}/stat", pid_)).value_or("");
  // The name in parentheses may hold anything. After it, fields 12 to 15 are the CPU times.
  const auto fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  std::int64_t ticks = 0;
  for (std::size_t i = 12; i <= 15 && i < fields.size(); ++i) {
    ticks += parse_integer(fields[i]).value_or(0);
  }
  return static_cast<double>(ticks) / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

void catch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, record_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

int stop_signal() { return received_signal; }

std::string describe_signal(int signal) {
  static const std::map<int, const char*> kNames{
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGILL, "SIGILL"},   {SIGABRT, "SIGABRT"},
      {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"},
      {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}};
  const auto known = kNames.find(signal);
  const std::string name = known != kNames.end() ? known->second : fmt::format("signal {}", signal);
  return fmt::format("{} ({})", name, ::strsignal(signal));
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

fs::path install_prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

}  // namespace cnnbench
