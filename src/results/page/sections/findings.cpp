#include "results/probes/findings.hpp"
#include <set>
#include "results/compare/differences.hpp"
#include "results/folder/tables.hpp"
#include "results/folder/training_times.hpp"
#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

std::string range(std::vector<double> values, int decimals, const char* unit = "") {
  const auto [least, most] = std::ranges::minmax(values);
  const std::string low = fmt::format("{:.{}f}{}", least, decimals, unit);
  const std::string high = fmt::format("{:.{}f}{}", most, decimals, unit);
  return low == high ? low : low + " to " + high;
}

/// One, or as many as give a small value two digits.
int decimals_for(const std::vector<double>& values) {
  const double least = std::ranges::min(values);
  return least > 0 && least < 1 ? static_cast<int>(1 - std::floor(std::log10(least))) : 1;
}

std::string describe(const Group& group, const std::string& where) {
  std::map<Verdict, std::vector<double>> ratios;
  std::set<std::string> marks;
  bool single_runs = false;
  for (const Pair* pair : group.pairs) {
    const Estimate& ratio = pair->ratio;
    Verdict verdict = pair->verdict();
    if ((pair->weak || !ratio.has_interval()) && pair->is_wide_gap()) {
      verdict = ratio.value > 1 ? Verdict::kFaster : Verdict::kSlower;
      single_runs = true;
    }
    ratios[verdict].push_back(verdict == Verdict::kSlower ? 1 / ratio.value : ratio.value);
    for (const std::string& mark : pair->marks) {
      if (mark != "across engines") marks.insert(in_words(mark));
    }
  }
  std::vector<std::string> claims;
  for (const auto& [verdict, values] : ratios) {
    const std::string share = share_of(values.size(), group.pairs.size());
    const bool faster = verdict == Verdict::kFaster;
    if (faster || verdict == Verdict::kSlower) {
      const std::string& ahead = faster ? group.other_name : group.base_name;
      const bool is_plural =
          ahead.find(" GPUs") != std::string::npos || ahead.find(" CPU cores") != std::string::npos;
      claims.push_back(fmt::format("{} {} {} times as fast as {} in {}", ahead,
                                   is_plural ? "are" : "is",
                                   range(values, std::ranges::min(values) < 1.5 ? 2 : 1),
                                   faster ? group.base_name : group.other_name, share));
    } else {
      claims.push_back(fmt::format("{} and {} {} in {}", group.base_name, group.other_name,
                                   verdict == Verdict::kSame ? "are within 5% of each other"
                                                             : "cannot be told apart by these runs",
                                   share));
    }
  }
  if (single_runs) marks.insert("from single runs");
  std::string text =
      fmt::format("{}: {}{}.", where, join(claims, "; "),
                  marks.empty() ? "" : " (" + join({marks.begin(), marks.end()}, ", ") + ")");
  const auto differences = find_differences(*group.pairs[0]);
  if (!differences.empty() && differences[0].key == "instruction_set")
    text += fmt::format(" {} uses {} instructions, and {} uses {}.", group.base_name,
                        differences[0].base, group.other_name, differences[0].other);
  return text;
}

void add_costs(const System& system, std::vector<std::string>& findings) {
  std::map<std::string, std::vector<double>> costs;
  std::map<std::string, std::vector<double>> efficiencies;
  for (const Result& result : system.results) {
    const std::string column =
        fmt::format("{}, {} with {}", system.name, result.label, result.toolchain);
    for (const auto& [figure, what] : kCostsOfAMillion) {
      if (result.*figure)
        costs[fmt::format("{}: a million {}", column, what)].push_back(*(result.*figure));
    }
    if (result.scaling_efficiency) efficiencies[column].push_back(100 * *result.scaling_efficiency);
  }
  for (const auto& [column, values] : costs)
    findings.push_back(
        fmt::format("{} cost {} service units.", column, range(values, decimals_for(values))));
  for (const auto& [column, values] : efficiencies)
    findings.push_back(
        fmt::format("{}: each GPU or process keeps {} of the rate that it has alone.", column,
                    range(values, 0, "%")));
}

}  // namespace

std::vector<std::string> findings_of(const System& system) {
  std::vector<std::string> findings;
  const Comparison toolchains = compare_by(system.results, "toolchain");
  for (const Group& group : group_pairs(toolchains))
    findings.push_back(describe(group, system.name + ", " + group.label));
  const Comparison devices = compare_by(system.results, "label");
  for (const Group& group : group_pairs(devices)) {
    if (!group.pairs[0]->other->is_probe()) findings.push_back(describe(group, system.name));
  }
  for (const auto lines_of : {diagnoses, training_times}) {
    for (const std::string& line : lines_of(system.results))
      findings.push_back(system.name + ": " + in_words(line));
  }
  add_costs(system, findings);
  if (const auto missing =
          system.results.size() - std::ranges::count_if(system.results, &Result::ok);
      missing > 0)
    findings.push_back(fmt::format("{}: {} gave no result.", system.name,
                                   share_of(missing, system.results.size(), "measurement")));
  return findings;
}

}  // namespace cnnbench::page
