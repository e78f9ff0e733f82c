#include "results/probes/findings.hpp"

#include "base/fold.hpp"
#include "results/probes/link_verdict.hpp"

namespace cnnbench {
namespace {

/// Components of one node that should be equally fast.
std::string kin_of(const Result& result) {
  const std::string kind =
      result.component.substr(0, result.component.find_last_not_of("0123456789") + 1);
  return join({result.system, result.host, result.model, kind, result.precision, result.toolchain,
               result.device_name, std::to_string(result.device_count.value_or(0)),
               std::to_string(result.probe_bytes.value_or(0))},
              "\n");
}

void add_odd_components(const std::vector<Result>& results, std::vector<ProbeFault>& faults) {
  constexpr double kLeastShare = 0.85;
  std::map<std::string, std::map<std::string, const Result*>> kin;
  for (const Result& result : results) {
    if (!result.ok() || !result.is_probe() || find_probe(result.model)->needs_ranks()) continue;
    const Result*& best = kin[kin_of(result)][result.component];
    if (best == nullptr || best_rate(result) > best_rate(*best)) best = &result;
  }
  for (const auto& entry : kin) {
    const std::vector<const Result*> cells = values_in(entry.second);
    auto rates = each(cells, [](const Result* cell) { return best_rate(*cell); });
    std::ranges::sort(rates);
    const double usual = rates[rates.size() / 2];
    for (const Result* cell : cells) {
      if (best_rate(*cell) >= kLeastShare * usual) continue;
      faults.push_back(
          {cell->model,
           fmt::format("{} reached {} {}, and its like on the same node {}", probe_title(*cell),
                       figure_text(best_rate(*cell)), cell->unit, figure_text(usual)),
           {cell->host}});
    }
  }
}

// Packets' headers leave a sound link 75 to 90% of its rate, so half of the lanes give under 45%.
void add_slow_copies(const Result& result, std::vector<ProbeFault>& faults) {
  constexpr double kLeastShare = 0.5;
  if (!result.ok() || !result.pcie_gb_per_second ||
      best_rate(result) >= kLeastShare * *result.pcie_gb_per_second)
    return;
  faults.push_back(
      {result.model,
       fmt::format("{} reached {} GB/s, and its PCIe link should carry {}", probe_title(result),
                   figure_text(best_rate(result)), figure_text(result.pcie_gb_per_second)),
       {result.host}});
}

std::vector<ProbeFault> component_faults(const std::vector<Result>& results) {
  std::vector<ProbeFault> faults;
  add_odd_components(results, faults);
  for (const Result& result : results) add_slow_copies(result, faults);
  return faults;
}

std::string sum_up(const Result& result, const JudgedLinks& links) {
  const std::size_t pairs = links.matrix.a.size();
  const std::string usual =
      fmt::format("{} GB/s and {:.1f} µs", figure_text(links.verdict.usual_gb_per_second),
                  links.verdict.usual_latency_us);
  if (pairs == 1)
    return fmt::format("{}: the one pair gives {}, with no other to compare.", probe_title(result),
                       usual);
  const auto count = [&](int kind) {
    return std::ranges::count(links.verdict.fault_of_pair, kind);
  };
  const auto far = count(LinkVerdict::kFar);
  const auto slow = static_cast<std::ptrdiff_t>(pairs) - count(LinkVerdict::kSound) - far;
  return fmt::format(
      "{}: {} of {}{} pairs {} at fault, and the usual pair gives {}.{}", probe_title(result),
      slow > 0 ? std::to_string(slow) : "none", links.is_sampled() ? "a sample of " : "the ", pairs,
      slow > 1 ? "are" : "is", usual,
      far > 0 ? fmt::format(" {} are further apart, as evenly as if they were wired so.", far)
              : "");
}

}  // namespace

double best_rate(const Result& result) {
  return result.rates.empty() ? *result.rate : std::ranges::max(result.rates);
}

std::string probe_title(const Result& result) {
  const bool has_direction =
      result.component.starts_with("to ") || result.component.starts_with("from ");
  return fmt::format("{} {}{}{}", result.model, has_direction ? "" : "of ", result.component,
                     result.precision.empty() ? "" : " in " + result.precision);
}

std::vector<ProbeFault> find_probe_faults(const std::vector<Result>& results) {
  std::vector<ProbeFault> faults = component_faults(results);
  for (const Result& result : results) {
    const auto links = links_of(result);
    if (!links) continue;
    for (const LinkFault& fault : links->verdict.faults) {
      faults.push_back({result.model, "links: " + fault.text, each(fault.endpoints, [&](int end) {
                          return links->matrix.endpoints[end].host;
                        })});
    }
  }
  return faults;
}

std::vector<std::string> diagnoses(const std::vector<Result>& results) {
  constexpr std::size_t kMostFaults = 10;
  auto lines = each(component_faults(results), [](const ProbeFault& fault) {
    return fmt::format("On {}, {}.", fault.hosts[0], fault.text);
  });
  for (const Result& result : results) {
    if (const auto links = links_of(result)) {
      const std::vector<LinkFault>& faults = links->verdict.faults;
      lines.push_back(sum_up(result, *links));
      for (std::size_t i = 0; i < std::min(kMostFaults, faults.size()); ++i)
        lines.push_back(fmt::format("links: {}.", faults[i].text));
      if (faults.size() > kMostFaults)
        lines.push_back(
            fmt::format("links: links.csv has {} more faults.", faults.size() - kMostFaults));
    }
    if (result.scaling_explanation.empty()) continue;
    std::string name = result.model;
    for (const auto& [key, value] : result.swept) name += fmt::format(", {} {}", key, value);
    lines.push_back(fmt::format("{} on {} with {}: {}", name, result.label, result.toolchain,
                                result.scaling_explanation));
  }
  return lines;
}

}  // namespace cnnbench
