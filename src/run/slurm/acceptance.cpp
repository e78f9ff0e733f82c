#include "run/slurm/acceptance.hpp"

#include <set>

#include "base/fold.hpp"
#include "base/units.hpp"
#include "results/statistics/statistics.hpp"

namespace cnnbench {
namespace {

constexpr double kLeastRatio = 0.92;
constexpr std::size_t kFewestPeers = 3;  // of two nodes, either may be the odd one

std::string peer_group(const Result& result) {
  return join({result.cell, result.cpu, result.device_name}, "\n");
}

/// What a node is held against: the medians among like nodes, where there are enough of them.
class Peers {
 public:
  explicit Peers(const std::vector<NodeRecord>& nodes) {
    std::map<std::string, std::vector<double>> values;
    for (const NodeRecord& node : nodes) {
      for (const Result& result : node.results) {
        if (result.ok()) values[peer_group(result)].push_back(best_rate(result));
      }
      for (const auto& [check, amount] : amounts_of(node))
        values[kind_of(node) + check].push_back(amount);
    }
    for (const auto& [group, own] : values) {
      if (own.size() >= kFewestPeers) medians_[group] = median(own);
    }
  }

  std::optional<double> rate_like(const Result& result) const {
    const auto typical = medians_.find(peer_group(result));
    return typical != medians_.end() ? std::optional(typical->second) : std::nullopt;
  }

  /// A port that is down, or an adapter that has gone, is a fault only because the others have it.
  std::vector<HealthCheck> shortfalls_of(const NodeRecord& node) const {
    constexpr double kLeastShare = 0.97;
    std::vector<HealthCheck> found;
    for (const auto& [check, amount] : amounts_of(node)) {
      const double typical = value_or(medians_, kind_of(node) + check, 0);
      if (amount >= kLeastShare * typical) continue;
      // Partitions often mix sizes of memory, and settings of SMT.
      const bool is_link = check == "infiniband" || check == "nvlink";
      found.push_back({check, "the node", is_link ? Health::kFailed : Health::kWarning,
                       fmt::format("it has {:.0f} {}, and its peers have {:.0f}", amount,
                                   kAmounts.at(check), typical)});
    }
    return found;
  }

 private:
  static inline const std::map<std::string, const char*> kAmounts{{"infiniband", "Gb/s"},
                                                                  {"nvlink", "active links"},
                                                                  {"numa_memory", "GiB"},
                                                                  {"cpu_online", "CPUs"}};

  static std::string kind_of(const NodeRecord& node) {
    return fmt::format("{}\n{}\n", node.results.at(0).cpu, node.size.present_gpus);
  }

  static std::map<std::string, double> amounts_of(const NodeRecord& node) {
    std::map<std::string, double> amounts;
    if (!node.health || node.results.empty()) return amounts;
    for (const HealthCheck& check : node.health->checks) {
      if (kAmounts.contains(check.check) && (check.amount || check.status == Health::kAbsent))
        amounts[check.check] += check.amount.value_or(0);
    }
    return amounts;
  }

  std::map<std::string, double> medians_;
};

/// Cells that must all reach a rate together: a probe's components that are alike but for their
/// numbers, or a model's one cell.
std::string kind_of_cell(const Result& result) {
  return result.is_probe() ? join({result.device, result.precision, result.toolchain}, "\n")
                           : result.cell;
}

/// The kind of a model's cells whose slowest is the fastest, with that rate.
std::pair<std::string, double> fastest_kind(const std::string& model,
                                            const std::vector<Result>& results) {
  std::map<std::string, std::optional<double>> slowest;
  for (const Result& result : results) {
    if (result.ok() && result.model == model)
      lower_to(slowest[kind_of_cell(result)], best_rate(result));
  }
  std::pair<std::string, double> fastest{"", 0};
  for (const auto& [kind, rate] : slowest) {
    if (*rate > fastest.second) fastest = {kind, *rate};
  }
  return fastest;
}

/// The rate that `expect` asks of this very cell.
std::optional<double> expected_of(const Result& result, const std::vector<Result>& results,
                                  const Expectations& expect) {
  const double least = std::max(value_or(expect.min_rate, result.model, 0),
                                value_or(expect.min_images_per_second, result.model, 0));
  if (least == 0 || fastest_kind(result.model, results).first != kind_of_cell(result))
    return std::nullopt;
  return least;
}

/// What is wrong with one node: the symptoms, and the probes and checks that may explain them.
class Examination {
 public:
  Examination(const NodeRecord& node, const Peers& peers, const Expectations& expect)
      : verdict_{node.name, "pass"},
        symptoms_(missed_expectations(node.size, node.results, expect)) {
    for (const Result& result : node.results)
      examine(result, peers, expected_of(result, node.results, expect));
    for (const ProbeFault& fault : find_probe_faults(node.results))
      add_cause(fault.probe, fault.text);
    for (const ProbeFault& fault : node.link_faults) add_cause(fault.probe, fault.text);
    std::vector<HealthCheck> checks = node.health.value_or(HealthReport()).checks;
    std::ranges::move(peers.shortfalls_of(node), std::back_inserter(checks));
    for (const HealthCheck& check : checks) {
      if (check.status == Health::kFailed) add_cause(check.check, check.text());
      if (check.status == Health::kWarning) warnings_.push_back(check);
    }
    if (!verdict_.lowest_ratio)
      notes_.push_back(
          fmt::format("fewer than {} nodes are like it, so it was not compared", kFewestPeers));
    if (node.links_untested) notes_.emplace_back("its links were not tested");
  }

  NodeVerdict verdict() {
    const bool fails = !symptoms_.empty() || !causes_.empty();
    if (!fails && !finished_)
      return {.name = verdict_.name,
              .verdict = "not run",
              .reason = "its run is not finished",
              .rates = verdict_.rates};
    std::vector<std::string> parts = fails ? symptoms_ : notes_;
    if (!causes_.empty())
      parts.push_back((symptoms_.empty() ? "" : "explained by ") + join(causes_, "; "));
    for (const HealthCheck& check : warnings_) {
      parts.push_back("with a warning from " + check.text());
      if (fails && causes_.empty()) verdict_.causes.insert(check.check);
    }
    if (is_slow_ && causes_.empty() && warnings_.empty())
      parts.emplace_back("no probe or health check explains it");
    if (fails) verdict_.verdict = "fail";
    verdict_.reason = join(parts, "; ");
    return verdict_;
  }

 private:
  void add_cause(const std::string& name, std::string text) {
    verdict_.causes.insert(name);
    causes_.push_back(std::move(text));
  }

  void examine(const Result& result, const Peers& peers, std::optional<double> expected) {
    // This is a probe with nothing to measure on such a node, as `links` on one without GPUs.
    if (result.is_probe() && result.component.empty() && result.status == Status::kUnavailable)
      return;
    finished_ = finished_ && result.status != Status::kIncomplete;
    NodeRate& measured = verdict_.rates.emplace_back(
        NodeRate{result.cell, result.unit, {}, peers.rate_like(result), expected});
    if (result.ok()) measured.rate = best_rate(result);
    if (measured.peers) raise_to(measured.threshold, kLeastRatio * *measured.peers);
    const auto ratio = measured.rate && measured.peers
                           ? std::optional(*measured.rate / *measured.peers)
                           : std::nullopt;
    lower_to(verdict_.lowest_ratio, ratio);
    if (result.status == Status::kIncomplete || (result.ok() && ratio.value_or(1) >= kLeastRatio))
      return;
    const std::string name = result.is_probe() ? probe_title(result) : result.cell;
    std::string text =
        result.ok() ? fmt::format("{} reached {:.0f}% of its peers' rate in {} runs", name,
                                  100 * *ratio, result.rates.size())
                    : fmt::format("{} is {}: {}", name, name_of(result.status), result.reason);
    if (result.is_probe() && result.status != Status::kUnavailable)
      return add_cause(result.model, text);
    is_slow_ = is_slow_ || result.ok();
    symptoms_.push_back(std::move(text));
  }

  NodeVerdict verdict_;
  std::vector<std::string> symptoms_;
  std::vector<std::string> causes_;
  std::vector<HealthCheck> warnings_;
  std::vector<std::string> notes_;
  bool finished_ = true;
  bool is_slow_ = false;
};

}  // namespace

std::vector<std::string> missed_expectations(const NodeSize& size,
                                             const std::vector<Result>& results,
                                             const Expectations& expect) {
  int gpus = std::min(size.granted_gpus, size.present_gpus);
  std::map<std::string, std::string> units;
  std::set<std::string> unfinished;
  for (const Result& result : results) {
    const std::string model = result.model;
    if (result.status == Status::kIncomplete) unfinished.insert(model);
    if (!result.unit.empty()) units[model] = result.unit;
    if (!result.ok()) continue;

    // Training on them shows GPUs that no driver lists one by one, such as MIG's. A command's word
    // does not.
    if (result.device == "gpu" && result.engine != "command")
      gpus = std::max<int>(gpus, result.device_count.value_or(0) / result.nodes.value_or(1));
  }

  std::vector<std::string> missed;
  if (size.cores < expect.cores)
    missed.push_back(fmt::format("it has {} cores, not {}", size.cores, expect.cores));
  if (gpus < expect.gpus) {
    missed.push_back(fmt::format("it has {} gpus, not {}{}", gpus, expect.gpus,
                                 size.granted_gpus > gpus
                                     ? fmt::format(", though it was granted {}", size.granted_gpus)
                                     : ""));
  }
  const auto require_rate = [&](const std::string& model, double least, bool of_images) {
    const std::string unit = value_or(units, model, kImagesPerSecond);
    const double fastest = fastest_kind(model, results).second;
    if (of_images && unit != kImagesPerSecond) {
      missed.push_back(fmt::format("the rate of {} is in {}, so it needs min_rate", model, unit));
    } else if (!unfinished.contains(model) && fastest < least) {
      missed.push_back(fmt::format("{} reached {} {}, not {}", model, format_figure(fastest),
                                   unit_in_words(unit), least));
    }
  };
  for (const auto& [model, least] : expect.min_images_per_second) require_rate(model, least, true);
  for (const auto& [model, least] : expect.min_rate) require_rate(model, least, false);
  return missed;
}

std::vector<NodeVerdict> judge_nodes(const std::vector<NodeRecord>& nodes,
                                     const Expectations& expect) {
  const Peers peers(nodes);
  return each(nodes, [&](const NodeRecord& node) {
    return node.results.empty() ? NodeVerdict{node.name, "not run", node.excuse}
                                : Examination(node, peers, expect).verdict();
  });
}

Sheet nodes_sheet(const std::vector<NodeVerdict>& verdicts) {
  Sheet sheet{{"node", "verdict", "lowest_ratio", "reason", "causes"}};
  for (const auto& [name, verdict, reason, ratio, causes, rates] : verdicts)
    sheet.push_back({name, verdict, ratio ? format_figure(*ratio) : "", reason,
                     join({causes.begin(), causes.end()}, " ")});
  return sheet;
}

Sheet nodes_sheet_with_rates(const std::vector<NodeVerdict>& verdicts) {
  Sheet sheet = nodes_sheet(verdicts);
  std::map<std::string, std::size_t> columns;
  for (std::size_t node = 0; node < verdicts.size(); ++node) {
    for (const auto& [cell, unit, rate, peers, threshold] : verdicts[node].rates) {
      const auto [column, is_new] = columns.emplace(cell, sheet[0].size());
      for (const char* part : {" rate", " peers", " threshold", " unit"}) {
        if (is_new) sheet[0].push_back(cell + part);
      }
      sheet[node + 1].resize(sheet[0].size());
      std::ranges::copy(
          std::array{figure_text(rate), figure_text(peers), figure_text(threshold), unit},
          &sheet[node + 1][column->second]);
    }
  }
  for (auto& row : sheet) row.resize(sheet[0].size());
  return sheet;
}

}  // namespace cnnbench
