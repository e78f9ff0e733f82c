#include <set>
#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

/// One cell on all the nodes.
struct Trial {
  std::string title;
  std::vector<std::pair<const NodeVerdict*, const NodeRate*>> nodes{};
};

bool is_below(const NodeRate& own) {
  return own.rate && own.threshold && *own.rate < *own.threshold;
}

std::string verdict_text(const Acceptance& test) {
  std::map<std::string, std::vector<std::string>> names;
  for (const NodeVerdict& node : test.nodes) names[node.verdict].push_back(node.name);
  std::string text =
      names["pass"].empty()
          ? "No node has passed."
          : capitalised(share_of(names["pass"].size(), test.nodes.size(), "node")) + " passed.";
  for (const auto& [verdict, verb] : {std::pair{"fail", "Failed"}, {"not run", "Not tested"}}) {
    if (!names[verdict].empty()) text += fmt::format(" {}: {}.", verb, listed(names[verdict], 20));
  }
  return text;
}

Chart chart_of_trial(Trial trial) {
  constexpr std::size_t kMostNamed = 16;
  std::ranges::stable_sort(trial.nodes, {}, [](const auto& own) { return own.second->rate; });
  const std::string unit = capitalised(unit_in_words(trial.nodes[0].second->unit));
  Line passing{"a node", {}, Line::Style::kDots};
  Line below{"a node below its threshold", {}, Line::Style::kCrosses};
  Line threshold{"the threshold", {}, Line::Style::kGuide};
  Bars bars{unit + ", more is better"};
  std::set<double> thresholds;
  for (double rank = 1; const auto& [node, own] : trial.nodes) {
    (is_below(*own) ? below : passing).points.emplace_back(rank, *own->rate);
    if (own->threshold)
      threshold.points.emplace_back(rank, *thresholds.insert(*own->threshold).first);
    bars.groups.push_back({node->name + (is_below(*own) ? " (too slow)" : ""),
                           {Bar{*own->rate}},
                           is_below(*own) ? 5U : 0U});
    ++rank;
  }
  if (trial.nodes.size() > kMostNamed)
    return line_chart(
        trial.title,
        {"Nodes, from the slowest", unit, {passing, below, threshold}, Axis::Kind::kCounts, false});
  if (thresholds.size() == 1) bars.mark = *thresholds.begin();
  Chart chart = bar_chart(trial.title, bars);
  if (bars.mark > 0)
    chart.note = fmt::format("The dashed line is the threshold, {}.", table_figure(bars.mark));
  return chart;
}

}  // namespace

void add_acceptance(const Acceptance& test, const Systems& systems, Document& page) {
  // The longest first, since one cell's name may begin with another's.
  std::map<std::string, std::string, std::greater<>> titles;
  for (const NodeVerdict& node : test.nodes) {
    for (const NodeRate& own : node.rates) titles[own.cell] = own.cell;
  }
  for (const System& system : systems) {
    for (Result result : system.results) {
      for (const char* key : {"host", "device"}) result.swept.remove(key);
      if (titles.contains(result.cell)) titles[result.cell] = full_name(result);
    }
  }
  Table failed = make_table("The nodes that did not pass", {"Node", "Verdict", "Why"});
  Table passed = make_table("Each of them", {"Node", "Verdict", "Remarks"});
  Table rates =
      make_table("Each node's best rate, beside the median of like nodes and the least that passes",
                 {"Node", "Benchmark", "Unit"}, {"Rate", "Like nodes", "Threshold"});
  std::vector<const NodeVerdict*> nodes =
      each(test.nodes, [](const NodeVerdict& node) { return &node; });
  std::ranges::stable_sort(nodes, {}, &NodeVerdict::verdict);
  std::map<std::string, Trial> trials;

  for (const NodeVerdict* node : nodes) {
    std::string reason = node->reason;
    for (const auto& [cell, title] : titles) reason = replace_all(reason, cell, title);
    (node->verdict == "pass" ? passed : failed)
        .body.push_back({{node->name}, {node->verdict}, {in_words(reason)}});
    for (const NodeRate& own : node->rates) {
      rates.body.push_back({{node->name},
                            {titles[own.cell]},
                            {unit_in_words(own.unit)},
                            {table_figure(own.rate), is_below(own) ? "too slow" : ""},
                            {table_figure(own.peers)},
                            {table_figure(own.threshold)}});
      if (own.rate)
        trials.emplace(own.cell, Trial{titles[own.cell]})
            .first->second.nodes.emplace_back(node, &own);
    }
  }
  page.add(Heading{2, "Summary"});
  page.add(Paragraph{verdict_text(test), Paragraph::Kind::kAnswer});
  for (const std::string& fault : test.fabric_faults)
    page.add(Paragraph{"The test of the network did not pass: " + in_words(fault) + ".",
                       Paragraph::Kind::kAnswer});
  page.add(failed);
  page.add_group(Fold{"The nodes that passed"}, [&] { page.add(passed); });
  page.add_group(Heading{2, "Measurements"}, [&] {
    std::vector<Trial> drawn = values_in(trials);
    std::ranges::stable_partition(drawn, [](const Trial& trial) {
      return std::ranges::any_of(trial.nodes,
                                 [](const auto& own) { return is_below(*own.second); });
    });
    for (std::size_t i = 0; i < std::min(kMostCharts, drawn.size()); ++i)
      page.add(chart_of_trial(drawn[i]));
    page.add(rates);
  });
}

}  // namespace cnnbench::page
