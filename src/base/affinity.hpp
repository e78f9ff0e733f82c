#pragma once

#include <vector>

namespace cnnbench {

/// Keeps the calling thread on these CPUs. If the kernel refuses, `errno` says why.
[[nodiscard]] bool pin_this_thread(const std::vector<int>& cpus);

std::vector<int> cpus_of_this_thread();

}  // namespace cnnbench
