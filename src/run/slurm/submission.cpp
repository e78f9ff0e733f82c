#include "run/slurm/submission.hpp"

#include <set>

#include "base/fold.hpp"
#include "results/folder/result_file.hpp"
#include "results/folder/results.hpp"
#include "run/slurm/fabric_job.hpp"
#include "run/slurm/slurm.hpp"

namespace cnnbench {
namespace {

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

}  // namespace

bool Submission::exists(const fs::path& folder) { return fs::exists(folder / kFile); }

Submission::Submission(fs::path where) : folder(std::move(where)) {
  if (!exists(folder)) return;
  try {
    const Json json = Json::parse(read_file(folder / kFile));
    request = json.at("request");
    each_node = json.at("each_node");
    if (json.contains("expect")) {
      decode(json["expect"], expect);
    } else if (each_node) {
      expect = expectations_of_request(folder, request);
    }
    if (json.contains("merge")) decode(json["merge"], merge);
    for (const auto& [name, entry] : json.at("entries").items()) decode(entry, entries[name]);
  } catch (const Json::exception& error) {
    throw InputError("{}: {}", (folder / kFile).string(), error.what());
  }
}

void Submission::save() const {
  Json json{{"format_version", kFormatVersion},
            {"request", request},
            {"each_node", each_node},
            {"expect", encode(expect)},
            {"entries", Json::object()}};
  for (const auto& [name, entry] : entries) json["entries"][name] = encode(entry);
  if (!merge.job.empty()) json["merge"] = encode(merge);
  write_file(folder / kFile, json_document(json));
}

bool Submission::was_refused() const {
  // An sbatch that timed out may have submitted its job all the same.
  const auto is_refused = [](const Entry& entry) {
    return entry.job.empty() && !entry.excuse.empty() &&
           entry.excuse.find("timed out") == std::string::npos;
  };
  return std::ranges::all_of(values_in(entries), is_refused) &&
         system_entries(folder / (each_node ? "nodes" : "parts")).empty();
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

}  // namespace cnnbench
