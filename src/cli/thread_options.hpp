#pragma once

#include "cli/command.hpp"
#include "run/matrix/devices.hpp"

namespace cnnbench {

inline std::vector<Option> with_thread_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {flag_with("cores", "N", "Cores to use (default: all that this job may)"),
       flag_with("intra_threads", "N",
                 "Threads in each pool (default: the pool's share of the cores)"),
       flag_with("inter_threads", "N", "Pools that run independent operations (default: 1)")});
  return options;
}

inline ThreadRequest read_thread_options(const Arguments& arguments) {
  const auto count = [&](const char* name) { return arguments.integer(name, 0, 1, kMostThreads); };
  return {count("cores"), count("intra_threads"), count("inter_threads")};
}

}  // namespace cnnbench
