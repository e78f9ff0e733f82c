#include "run/slurm/submission.hpp"

#include <set>
#include <sstream>

#include "base/units.hpp"
#include "results/folder/cell_cases.hpp"
#include "results/folder/merge.hpp"
#include "results/folder/result_file.hpp"
#include "results/folder/results.hpp"
#include "results/folder/tables.hpp"
#include "results/folder/training_times.hpp"
#include "run/slurm/fabric_job.hpp"
#include "run/slurm/slurm.hpp"

namespace cnnbench {
namespace {

/// What the jobs held, if they noted it; else what the cells used.
std::string usage_line(const fs::path& folder, const std::vector<Result>& results) {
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
  return fmt::format("Used so far: {} core-hours and {} GPU-hours\n", format_figure(cores / 3600),
                     format_figure(gpus / 3600));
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
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} {}", count, name));
  return fmt::format("{}: {}\n", what, parts.empty() ? "none started" : join(parts, ", "));
}

/// From the output of `cnnbench node --json`, which a job that never started has not left.
NodeSize read_size(const fs::path& file) {
  const Json node = Json::parse(system_text(file), nullptr, false);
  if (!node.is_object()) return {};
  const int granted = node.value("usable_gpus", 0);
  return {node.value("usable_cores", 0), granted,
          node.value("present_gpus", static_cast<int>(node.value("gpus", Json()).size()))};
}

/// From `cnnbench node --health --json`. The first release's jobs left no such file.
std::optional<HealthReport> read_health(const fs::path& file) {
  if (!fs::exists(file)) return {};
  try {
    return decoded<HealthReport>(Json::parse(read_file(file)));
  } catch (const std::exception&) {
    return {{.checks = {{"health", "the node", Health::kWarning,
                         file.string() + " is not a whole report"}}}};
  }
}

std::string excuse_of(const Submission::Entry& entry) {
  return entry.excuse.empty() ? fmt::format("job {} has left no results", entry.job) : entry.excuse;
}

/// The first release kept `--set` only in the request, on lines after the matrix.
Expectations expectations_of_request(const fs::path& folder, const std::string& request) {
  std::vector<std::string> lines = split(
      request.substr(std::min<std::size_t>(request.size(), fs::file_size(folder / "matrix.yaml"))),
      '\n');
  std::erase_if(lines,
                [](const std::string& line) { return fold_name(split(line, '=')[0]) != "expect"; });
  return expectations_in(folder / "matrix.yaml", lines);
}

StatusReport cell_status(const std::vector<Result>& results) {
  std::map<std::string, int> counts;
  for (const Result& result : results) ++counts[name_of(result.status)];
  const std::string table = results.empty() ? "" : to_text(report_sheet(results)) + "\n";
  return {table + cost_text(results) + training_times_text(results) + diagnoses_text(results) +
              warnings_text(results) + counts_line(counts, "Cells"),
          cell_cases(results), results};
}

TestCase case_of_node(const NodeVerdict& node) {
  if (node.verdict == "pass") return {"nodes", node.name, TestCase::Outcome::kPassed, node.reason};
  return case_of_faults("nodes", node.name, {fmt::format("{}: {}", node.verdict, node.reason)});
}

StatusReport node_status(const Submission& submission) {
  std::vector<NodeVerdict> verdicts = submission.judge();
  write_file(submission.folder / "nodes.csv", to_csv(nodes_sheet_with_rates(verdicts)));
  std::map<std::string, int> counts;
  for (const NodeVerdict& node : verdicts) ++counts[node.verdict];
  StatusReport status{.cases = each(verdicts, case_of_node), .nodes = verdicts};
  std::erase_if(verdicts, [](const NodeVerdict& node) { return node.verdict == "pass"; });
  std::string& text = status.text;
  text = (verdicts.empty() ? "" : to_text(nodes_sheet(verdicts))) + counts_line(counts, "Nodes");
  if (!submission.entries.contains(kFabricEntry)) return status;
  const std::vector<Result> fabric =
      read_results(submission.attempt_folder(kFabricEntry), IfDamaged::kLost);
  write_links(submission.folder, fabric);
  if (!fabric.empty()) text = to_text(report_sheet(fabric)) + "\n" + diagnoses_text(fabric) + text;
  const std::vector<std::string> faults = submission.judge_fabric();
  for (const std::string& fault : faults) text += fmt::format("The fabric: {}\n", fault);
  status.cases.push_back(case_of_faults("status", "fabric", faults));
  return status;
}

StatusReport part_status(const Submission& submission) {
  std::vector<fs::path> parts;
  int waiting = 0;
  for (const auto& [name, entry] : submission.entries) {
    for (int task = 1; task <= entry.tasks; ++task) {
      parts.push_back(submission.folder / fmt::format("parts/{}-{}", name, task));
      waiting += exists_on_shared_disk(parts.back() / "results.csv") ? 0 : 1;
    }
  }
  StatusReport status =
      cell_status(merge_folders(parts, submission.folder, IfDamaged::kLost).results);
  std::vector<std::string> faults;
  if (waiting > 0) {
    faults.push_back(fmt::format("{} of {} tasks have no results; their output is in {}", waiting,
                                 parts.size(), (submission.folder / "logs").string()));
    status.text += faults.back() + "\n";
  }
  if (status.results.empty()) faults.emplace_back("no cell has started");
  status.cases.push_back(case_of_faults("status", "tasks", faults));
  return status;
}

StatusReport plain_status(const fs::path& folder) {
  StatusReport status = cell_status(require_results(folder));
  status.text += usage_line(folder, status.results);
  return status;
}

StatusReport submitted_status(const Submission& submission) {
  StatusReport status = submission.each_node ? node_status(submission) : part_status(submission);
  try {
    status.text += fmt::format("Jobs still queued or running: {}\n", submission.queued().size());
  } catch (const Error& error) {
    status.text += fmt::format("Slurm cannot be asked from here: {}\n", error.what());
  }
  status.text += usage_line(submission.folder, {});
  return status;
}

}  // namespace

bool Submission::exists(const fs::path& folder) { return fs::exists(folder / "submission.json"); }

Submission::Submission(fs::path where) : folder(std::move(where)) {
  if (!exists(folder)) return;
  try {
    const Json json = Json::parse(read_file(folder / "submission.json"));
    request = json.at("request");
    each_node = json.at("each_node");
    if (json.contains("expect")) {
      decode(json["expect"], expect);
    } else if (each_node) {
      expect = expectations_of_request(folder, request);
    }
    for (const auto& [name, entry] : json.at("entries").items()) decode(entry, entries[name]);
  } catch (const Json::exception& error) {
    throw InputError("{}: {}", (folder / "submission.json").string(), error.what());
  }
}

void Submission::save() const {
  Json json{{"format_version", kFormatVersion},
            {"request", request},
            {"each_node", each_node},
            {"expect", encode(expect)},
            {"entries", Json::object()}};
  for (const auto& [name, entry] : entries) json["entries"][name] = encode(entry);
  write_file(folder / "submission.json", json_document(json));
}

fs::path Submission::attempt_folder(const std::string& node, int attempt) const {
  const std::string suffix =
      fmt::format("-attempt{}", attempt > 0 ? attempt : entries.at(node).attempts);
  return node == kFabricEntry ? folder / ("fabric" + suffix)
                              : folder / "nodes" / (file_name_part(node) + suffix);
}

std::vector<NodeVerdict> Submission::judge() const {
  std::vector<NodeRecord> nodes;
  for (const auto& [name, entry] : entries) {
    if (name == kFabricEntry) continue;
    const fs::path attempt = attempt_folder(name);
    nodes.push_back({name, excuse_of(entry), read_size(attempt.string() + ".json"),
                     read_results(attempt, IfDamaged::kLost),
                     read_health(attempt.string() + ".health.json")});
  }
  Expectations of_nodes = expect;
  if (entries.contains(kFabricEntry)) {
    take_fabric_expectations(of_nodes);
    for (NodeRecord& node : nodes) node.links_untested = true;
    for (int attempt = 1; attempt <= entries.at(kFabricEntry).attempts; ++attempt)
      add_link_faults(read_results(attempt_folder(kFabricEntry, attempt), IfDamaged::kLost), nodes);
  }
  return judge_nodes(nodes, of_nodes);
}

std::vector<std::string> Submission::judge_fabric() const {
  if (!entries.contains(kFabricEntry)) return {};
  const std::vector<Result> results = read_results(attempt_folder(kFabricEntry), IfDamaged::kLost);
  if (results.empty()) return {excuse_of(entries.at(kFabricEntry))};
  Expectations all = expect;
  return fabric_faults(results, take_fabric_expectations(all));
}

std::map<std::string, Submission::Entry> Submission::queued() const {
  std::map<std::string, std::set<std::string>> by_cluster;
  std::map<std::string, Entry> own;
  for (const auto& [name, entry] : entries) {
    const auto [ids, is_new] = by_cluster.try_emplace(entry.cluster);
    if (is_new) {
      for (const slurm::Job& job : slurm::queued_jobs(entry.cluster)) ids->second.insert(job.id);
    }
    if (ids->second.contains(entry.job)) own[name] = entry;
  }
  return own;
}

StatusReport refresh_status(const fs::path& folder) {
  return Submission::exists(folder) ? submitted_status(Submission(folder)) : plain_status(folder);
}

}  // namespace cnnbench
