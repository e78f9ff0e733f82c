#include "run/slurm/status.hpp"

#include <iostream>

#include "cli/command.hpp"
#include "cli/metrics.hpp"
#include "cli/output_files.hpp"
#include "results/folder/results.hpp"

namespace cnnbench {
namespace {

/// The folder goes into each name, since the same cell or node may be in several.
void add_status(const fs::path& folder, StatusReport own, StatusReport& all) {
  const auto add = [&](auto& items, auto name, auto& to) {
    for (auto& item : items) {
      item.*name = (folder / (item.*name)).string();
      to.push_back(std::move(item));
    }
  };
  all.text += fmt::format("{}== {}\n{}", all.text.empty() ? "" : "\n", folder.string(), own.text);
  add(own.cases, &TestCase::name, all.cases);
  add(own.results, &Result::cell, all.results);
  add(own.nodes, &NodeVerdict::name, all.nodes);
}

StatusReport status_of(const std::vector<fs::path>& paths) {
  const std::vector<fs::path> folders = find_result_folders(paths, Submission::kFile);
  JobLookup lookup;
  if (folders.size() == 1 && folders[0] == paths[0]) return refresh_status(folders[0], lookup);
  StatusReport all;
  for (const fs::path& folder : folders) {
    try {
      add_status(folder, refresh_status(folder, lookup), all);
    } catch (const std::exception& error) {
      // One folder that is empty or damaged must not hide the others.
      const TestCase unread = case_of_faults("status", "readable", {error.what()});
      add_status(folder, {unread.message + "\n", {unread}}, all);
    }
  }
  return all;
}

int status(const Arguments& arguments) {
  const auto metrics = output_file(arguments, "prometheus");
  return run_with_junit(arguments, "status", [&] {
    const StatusReport report = status_of(arguments.paths("DIR"));
    std::cout << report.text;
    if (metrics) write_result_metrics(*metrics, report.all_well(), report.results, report.nodes);
    return report.cases;
  });
}

}  // namespace

Command status_command() {
  return {"status",
          "Show the jobs, the progress and the cost of a folder of results",
          {{"DIR", kPositionals,
            "Folders of results, or a folder of such folders. The exit status is 0 once all their "
            "cells are ok",
            true},
           kJunitOption,
           kPrometheusOption},
          status,
          {"cnnbench status results/cluster", "cnnbench status results"}};
}

}  // namespace cnnbench
