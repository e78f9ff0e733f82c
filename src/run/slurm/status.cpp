#include "run/slurm/status.hpp"

#include <sstream>

#include "base/fold.hpp"
#include "base/units.hpp"
#include "results/folder/merge.hpp"
#include "results/folder/tables.hpp"
#include "results/folder/terminal.hpp"
#include "results/folder/training_times.hpp"
#include "run/slurm/fabric_job.hpp"

namespace cnnbench {
namespace {

constexpr const char* kInProgress = "in progress";

/// What the jobs held, if they noted it; else what the cells used.
std::string usage_line(const fs::path& folder, const std::vector<Result>& results,
                       bool goes_on = false) {
  double cores = 0;
  double gpus = 0;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder / "logs", absent)) {
    std::istringstream lines(entry.path().extension() == ".usage" ? read_file(entry.path()) : "");
    for (double seconds = 0, cpus = 0, cards = 0; lines >> seconds >> cpus >> cards;) {
      cores += seconds * cpus;
      gpus += seconds * cards;
    }
  }
  for (const Result& result : fs::exists(folder / "logs") ? std::vector<Result>{} : results) {
    for (const Run& run : result.runs) {
      (result.device == "gpu" ? gpus : cores) += run.time_seconds * result.device_count.value_or(0);
    }
  }
  return fmt::format("Used so far: {} core-hours and {} GPU-hours{}\n", format_figure(cores / 3600),
                     format_figure(gpus / 3600), goes_on ? ", by the jobs that have ended" : "");
}

std::string cost_text(const std::vector<Result>& results) {
  std::string text;
  for (const auto& [figure, what] : kCostsOfAMillion) {
    Sheet sheet{
        {"model", "device", "toolchain", fmt::format("service units per million {}", what)}};
    for (const Result& result : results) {
      const std::string cost = figure_text(result.*figure);
      if (!cost.empty()) sheet.push_back({result.model, result.label, result.toolchain, cost});
    }
    if (sheet.size() > 1) text += to_text(sheet) + "\n";
  }
  return text;
}

std::string counts_line(const std::map<std::string, int>& counts, const char* what) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name));
  }
  return fmt::format("{}: {}\n", what, parts.empty() ? "none yet" : join(parts, ", "));
}

std::string rates_text(const std::vector<Result>& results) {
  const auto is_open = [](const Result& result) { return result.status == Status::kIncomplete; };
  if (std::ranges::all_of(results, is_open)) return "";
  return to_narrow_text(report_sheet(results), ReportTable(results).row_keys.size()) + "\n";
}

/// `coming` has the folders of the cells that a job is yet to finish.
StatusReport cell_status(const Merged& cells, const std::set<fs::path>& coming = {}) {
  const std::vector<Result>& results = cells.results;
  std::map<std::string, int> counts;
  std::vector<Result> ended;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const bool is_coming = results[i].status == Status::kIncomplete && !coming.empty() &&
                           coming.contains(cells.sources[i].parent_path());
    ++counts[is_coming ? kInProgress : name_of(results[i].status)];
    if (!is_coming) ended.push_back(results[i]);
  }
  return {rates_text(results) + cost_text(results) + training_times_text(results) +
              diagnoses_text(results) + wrap_lines(warnings_text(ended)) +
              counts_line(counts, "Cells"),
          cell_cases(results), results};
}

TestCase case_of_node(const NodeVerdict& node) {
  if (node.verdict == "pass") return {"nodes", node.name, TestCase::Outcome::kPassed, node.reason};
  return case_of_faults("nodes", node.name, {fmt::format("{}: {}", node.verdict, node.reason)});
}

void add_fabric_status(const Submission& submission, const SubmittedJob* job,
                       StatusReport& status) {
  const std::vector<Result> fabric =
      read_results(submission.attempt_folder(kFabricEntry), IfDamaged::kLost);
  write_links(submission.folder, fabric);
  status.text = rates_text(fabric) + diagnoses_text(fabric) + status.text;
  const std::vector<std::string> faults =
      job != nullptr ? std::vector{job->describe()} : submission.judge_fabric();
  for (const std::string& fault : faults) status.text += fmt::format("The fabric: {}\n", fault);
  status.cases.push_back(case_of_faults("status", "fabric", faults));
}

StatusReport node_status(const Submission& submission, const SubmittedJobs& jobs) {
  std::vector<NodeVerdict> verdicts = submission.judge();
  std::vector<NodeVerdict> troubled;
  std::map<std::string, int> counts;
  for (NodeVerdict& node : verdicts) {
    const SubmittedJob* job = node.verdict == "not run" ? jobs.find_live(node.name) : nullptr;
    ++counts[job != nullptr ? kInProgress : node.verdict];
    if (job != nullptr) node.reason = job->describe();
    if (job == nullptr && node.verdict != "pass") troubled.push_back(node);
  }
  write_file(submission.folder / "nodes.csv", to_csv(nodes_sheet_with_rates(verdicts)));
  StatusReport status{.text = (troubled.empty() ? "" : to_text(nodes_sheet(troubled))) +
                              counts_line(counts, "Nodes"),
                      .cases = each(verdicts, case_of_node),
                      .nodes = verdicts};
  if (submission.entries.contains(kFabricEntry))
    add_fabric_status(submission, jobs.find_live(kFabricEntry), status);
  return status;
}

StatusReport part_status(const Submission& submission, const SubmittedJobs& jobs) {
  std::vector<fs::path> parts;
  std::set<fs::path> coming;
  std::vector<std::string> faults;
  int barren = 0;
  for (const auto& [name, entry] : submission.entries) {
    for (int task = 1; task <= entry.tasks; ++task) {
      parts.push_back(submission.folder / fmt::format("parts/{}-{}", name, task));
      const SubmittedJob* job = jobs.find_live(name, task);
      if (job != nullptr) coming.insert(parts.back() / "cells");
      if (exists_on_shared_disk(parts.back() / "results.csv")) continue;
      if (job != nullptr) faults.push_back(job->describe());
      if (job == nullptr && !entry.job.empty()) ++barren;
      if (entry.job.empty()) faults.push_back(name + " is not submitted");
    }
  }
  StatusReport status =
      cell_status(merge_folders(parts, submission.folder, IfDamaged::kLost), coming);

  if (barren > 0) {
    faults.push_back(fmt::format("{} of {} tasks have no results; their output is in {}", barren,
                                 parts.size(), (submission.folder / "logs").string()));
    status.text += wrap_lines(faults.back() + "\n");
  }
  if (status.results.empty()) faults.emplace_back("no cell has started");
  status.cases.push_back(case_of_faults("status", "tasks", faults));
  return status;
}

}  // namespace

StatusReport refresh_status(const fs::path& folder, JobLookup& lookup) {
  if (!Submission::exists(folder)) {
    StatusReport status = cell_status({.results = require_results(folder)});
    status.text += usage_line(folder, status.results);
    return status;
  }
  const Submission submission(folder);
  // Slurm is asked first, so that a job which ends meanwhile is not taken to have left nothing.
  const SubmittedJobs jobs(submission, lookup);
  StatusReport status =
      submission.each_node ? node_status(submission, jobs) : part_status(submission, jobs);
  status.text =
      jobs.table() + status.text + jobs.summary() + usage_line(folder, {}, jobs.count_live() > 0);
  return status;
}

}  // namespace cnnbench
