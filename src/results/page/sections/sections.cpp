#include "results/page/sections/sections.hpp"

#include <set>

namespace cnnbench::page {

std::vector<std::string> distinct(const std::vector<Result>& results,
                                  const std::function<std::string(const Result&)>& part) {
  std::vector<std::string> values;
  std::set<std::string> seen{""};
  for (const Result& result : results) {
    if (const auto [value, is_new] = seen.insert(part(result)); is_new) values.push_back(*value);
  }
  return values;
}

Entrant entrant_of(const System& system) {
  return {system.name, each(system.results, [](const Result& result) { return &result; })};
}

Estimate shown_ratio(const Pair& pair) {
  return pair.base == pair.other || pair.weak ? Estimate{pair.ratio.value} : pair.ratio;
}

Estimate shown_ratio(const Result& base, const Result& other) {
  return shown_ratio(make_pair_of(base, other, "", "", ""));
}

}  // namespace cnnbench::page
