#pragma once

#include "cli/command.hpp"
#include "run/matrix/devices.hpp"

namespace cnnbench {

inline std::vector<Option> with_thread_options(std::vector<Option> options) {
  options.insert(options.end(),
                 {{"cores", kValue, "Cores to use (default: all that this job may)"},
                  {"intra_threads", kValue, "Threads in each pool"},
                  {"inter_threads", kValue, "Pools that run independent operations"}});
  return options;
}

inline ThreadRequest read_thread_options(const Arguments& arguments) {
  const auto count = [&](const char* name) { return arguments.integer(name, 0, 1, kMostThreads); };
  return {count("cores"), count("intra_threads"), count("inter_threads")};
}

}  // namespace cnnbench
