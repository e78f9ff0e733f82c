#include <iostream>

#include "cli/command.hpp"
#include "run/slurm/submission.hpp"

namespace cnnbench {
namespace {

int status(const Arguments& arguments) {
  const StatusReport report = refresh_status(arguments.all("DIR").at(0));
  std::cout << report.text;
  return report.all_well ? kExitOk : kExitNotOk;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show the progress and cost of a folder of results",
          {{"DIR", kPositional, "The folder", true}},
          status};
}

}  // namespace cnnbench
