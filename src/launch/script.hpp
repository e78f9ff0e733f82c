#pragma once

#include <string>
#include <vector>

#include "config/cell.hpp"

namespace cnnbench {

/// A bash script that sets up the toolchain and becomes the worker. It expects `job.json` beside
/// it, and takes the file of events as its argument.
struct Script {
  std::string text;
  std::vector<std::string> warnings;
};

Script make_script(const Job& job, const Toolchain& toolchain);

}  // namespace cnnbench
