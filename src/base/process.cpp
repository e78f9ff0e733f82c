#include "base/process.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>

#include "base/error.hpp"
#include "base/fold.hpp"

namespace cnnbench {
namespace {

volatile std::sig_atomic_t received_signal = 0;

void record_signal(int signal) { received_signal = signal; }

}  // namespace

void become(const std::vector<std::string>& command) {
  auto arguments = each(command, [](const auto& word) { return const_cast<char*>(word.c_str()); });
  arguments.push_back(nullptr);
  ::execvp(arguments[0], arguments.data());
  const int status = errno == ENOENT ? 127 : 126;
  fmt::print(stderr, "cannot start {}: {}\n", command[0], last_system_error());
  ::_exit(status);
}

void catch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, record_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

int stop_signal() { return received_signal; }

void throw_if_stopped() {
  if (stop_signal() != 0) throw Error("stopped by {}", describe_signal(stop_signal()));
}

std::string describe_signal(int signal) {
  static const std::map<int, std::string> kNames{
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGILL, "SIGILL"},   {SIGABRT, "SIGABRT"},
      {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"},
      {SIGTERM, "SIGTERM"}, {SIGUSR1, "SIGUSR1"}, {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}};
  const std::string name = value_or(kNames, signal, fmt::format("signal {}", signal));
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
