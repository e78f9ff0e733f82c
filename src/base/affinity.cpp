#include "base/affinity.hpp"

#include <sched.h>

#include <array>

namespace cnnbench {
namespace {

/// Room for the 8,192 CPUs that Linux allows; one `cpu_set_t` holds 1,024.
using CpuMask = std::array<cpu_set_t, 8>;

}  // namespace

bool pin_this_thread(const std::vector<int>& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  return sched_setaffinity(0, sizeof mask, mask.data()) == 0;
}

std::vector<int> cpus_of_this_thread() {
  CpuMask mask{};
  sched_getaffinity(0, sizeof mask, mask.data());
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE * std::ssize(mask); ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace cnnbench
