#include <iostream>

#include "cli/command.hpp"
#include "cli/metrics.hpp"
#include "cli/output_files.hpp"
#include "run/slurm/submission.hpp"

namespace cnnbench {
namespace {

int status(const Arguments& arguments) {
  const auto metrics = output_file(arguments, "prometheus");
  return run_with_junit(arguments, "status", [&] {
    const StatusReport report = refresh_status(arguments.all("DIR").at(0));
    std::cout << report.text;
    if (metrics) write_result_metrics(*metrics, report.all_well(), report.results, report.nodes);
    return report.cases;
  });
}

}  // namespace

Command status_command() {
  return {"status",
          "Show the progress and cost of a folder of results",
          {{"DIR", kPositional, "The folder", true}, kJunitOption, kPrometheusOption},
          status,
          {"cnnbench status results/cluster"}};
}

}  // namespace cnnbench
