#include "cluster/acceptance.hpp"

#include "measure/statistics.hpp"
#include "report/results.hpp"

namespace cnnbench {
namespace {

constexpr double kLeastRatio = 0.92;
constexpr std::size_t kFewestPeers = 3;  // of two nodes, either may be the odd one

double best_rate(const Json& result) {
  return std::ranges::max(result.at("rates").get<std::vector<double>>());
}

std::string peer_group(const Json& result) {
  return join(
      {field_text(result, "cell"), field_text(result, "cpu"), field_text(result, "device_name")},
      "\n");
}

std::vector<std::string> missed_counts(const Json& machine, const Expectations& expect) {
  std::vector<std::string> faults;
  for (const auto& [what, wanted] : {std::pair{"cores", expect.cores}, {"gpus", expect.gpus}}) {
    const int found = machine.is_object() ? machine.value(std::string("usable_") + what, 0) : 0;
    if (found < wanted) faults.push_back(fmt::format("it has {} {}, not {}", found, what, wanted));
  }
  return faults;
}

NodeVerdict judge_node(const NodeRecord& node, const std::map<std::string, double>& typical,
                       const Expectations& expect) {
  if (node.results.empty()) return {node.name, "not run", node.excuse};
  NodeVerdict verdict{node.name, "pass"};
  std::vector<std::string> faults = missed_counts(node.machine, expect);
  std::map<std::string, double> fastest;
  bool finished = true;
  for (const Json& result : node.results) {
    const std::string cell = field_text(result, "cell");
    if (!is_ok(result)) {
      finished = finished && result["status"] != "incomplete";
      if (result["status"] != "incomplete")
        faults.push_back(fmt::format("{} is {}: {}", cell, field_text(result, "status"),
                                     field_text(result, "reason")));
      continue;
    }
    fastest[result["model"]] = std::max(fastest[result["model"]], best_rate(result));
    if (!typical.contains(peer_group(result))) continue;
    const double ratio = best_rate(result) / typical.at(peer_group(result));
    verdict.lowest_ratio = std::min(ratio, verdict.lowest_ratio.value_or(ratio));
    if (ratio < kLeastRatio)
      faults.push_back(fmt::format("{} reached {:.0f}% of its peers' rate in {} runs", cell,
                                   100 * ratio, result["rates"].size()));
  }
  for (const auto& [model, least] : expect.min_images_per_second) {
    if (finished && fastest[model] < least)
      faults.push_back(fmt::format("{} reached {} images/second, not {}", model,
                                   format_figure(fastest[model]), least));
  }
  if (!faults.empty()) {
    verdict.verdict = "fail";
    verdict.reason = join(faults, "; ");
  } else if (!finished) {
    return {node.name, "not run", "its run is not finished"};
  } else if (!verdict.lowest_ratio) {
    verdict.reason =
        fmt::format("fewer than {} nodes are like it, so it was not compared", kFewestPeers);
  }
  return verdict;
}

}  // namespace

std::vector<NodeVerdict> judge_nodes(const std::vector<NodeRecord>& nodes,
                                     const Expectations& expect) {
  std::map<std::string, std::vector<double>> rates;
  for (const NodeRecord& node : nodes) {
    for (const Json& result : node.results) {
      if (is_ok(result)) rates[peer_group(result)].push_back(best_rate(result));
    }
  }
  std::map<std::string, double> typical;
  for (const auto& [group, values] : rates) {
    if (values.size() >= kFewestPeers) typical[group] = median(values);
  }
  std::vector<NodeVerdict> verdicts;
  verdicts.reserve(nodes.size());
  for (const NodeRecord& node : nodes) verdicts.push_back(judge_node(node, typical, expect));
  return verdicts;
}

Sheet nodes_sheet(const std::vector<NodeVerdict>& verdicts) {
  Sheet sheet{{"node", "verdict", "lowest_ratio", "reason"}};
  for (const auto& [name, verdict, reason, ratio] : verdicts)
    sheet.push_back({name, verdict, ratio ? format_figure(*ratio) : "", reason});
  return sheet;
}

}  // namespace cnnbench
