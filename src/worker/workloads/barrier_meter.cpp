#include "worker/workloads/barrier_meter.hpp"

#include <link.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "base/files.hpp"

namespace cnnbench {
namespace {

// A signal handler can reach nothing but globals.
std::uintptr_t runtime_begin = 0;
std::uintptr_t runtime_end = 0;
std::atomic<int> samples = 0;
std::atomic<int> samples_in_runtime = 0;

void count_sample(int /*signal*/, siginfo_t* /*info*/, [[maybe_unused]] void* context) {
  std::uintptr_t address = 0;
#if defined(__x86_64__)
  address = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  address = static_cast<ucontext_t*>(context)->uc_mcontext.pc;
#endif
  if (address != 0) ++samples;
  if (address >= runtime_begin && address < runtime_end) ++samples_in_runtime;
}

int find_runtime(dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) {
  const std::string name = fs::path(library->dlpi_name).filename();
  if (!name.starts_with("libgomp") && !name.starts_with("libomp") && !name.starts_with("libiomp"))
    return 0;
  for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    runtime_begin = library->dlpi_addr + segment.p_vaddr;
    runtime_end = runtime_begin + segment.p_memsz;
  }
  return 1;
}

}  // namespace

BarrierMeter::BarrierMeter(cpu::CpuSession& session) {
  if (dl_iterate_phdr(find_runtime, nullptr) == 0) return;
  struct sigaction action {};
  action.sa_sigaction = count_sample;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigaction(SIGPROF, &action, nullptr);
  session.on_every_thread([this] {
    // Some of oneDNN's kernels point the stack into the heap, where a signal would wreck it.
    thread_local std::array<std::byte, std::size_t{1} << 16U> own_stack;
    const stack_t stack{own_stack.data(), 0, own_stack.size()};
    if (sigaltstack(&stack, nullptr) != 0) return;
    constexpr timespec kPeriod{0, 20'000'000};
    constexpr itimerspec kRepeating{kPeriod, kPeriod};
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));  // glibc 2.28 has no gettid
    timer_t timer{};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) return;
    timer_settime(timer, 0, &kRepeating, nullptr);
    const std::lock_guard lock(mutex_);
    timers_.push_back(timer);
  });
}

BarrierMeter::~BarrierMeter() {
  for (timer_t timer : timers_) timer_delete(timer);
}

std::optional<double> BarrierMeter::waiting_share() {
  constexpr int kFewest = 50;
  return samples < kFewest ? std::nullopt : std::optional(1.0 * samples_in_runtime / samples);
}

}  // namespace cnnbench
