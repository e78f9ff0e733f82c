#include "compare/pairs.hpp"

#include <map>

#include "report/results.hpp"

namespace cnnbench {
namespace {

std::vector<double> rates_of(const Json& result) {
  return result.value("rates", std::vector<double>());
}

Estimate estimate_of(const Json& result) {
  const double rate = result.at("images_per_second");
  const Json high = result.value("ci_high", Json());
  if (!high.is_number() || high.get<double>() < rate) return {rate};
  // An imported interval does not say what is behind it, so it is taken as barely supported.
  const double degrees = result.value("degrees_of_freedom", 2.0);
  return {rate, std::log(high.get<double>() / rate) / student_t95(degrees), degrees};
}

/// Whether each repeat of one ran beside the same repeat of the other.
bool interleaved(const Json& base, const Json& other) {
  const auto rounds = [](const Json& result) { return result.value("rounds", Json::array()); };
  return rounds(base).size() > 1 && rounds(base) == rounds(other);
}

std::string value_of(const Json& result, const std::string& key) {
  return field_text(result.at("swept").contains(key) ? result.at("swept") : result, key);
}

std::string row_of(const Json& result, const std::string& key) {
  std::string row = result.at("model");
  for (const auto& entry : result.at("swept").items()) {
    if (entry.key() != key)
      row += fmt::format(" {}={}", entry.key(), entry.value().get<std::string>());
  }
  return row;
}

std::string identity(const Json& result, const std::string& ignored,
                     std::initializer_list<const char*> keys) {
  std::string text = row_of(result, ignored);
  for (const char* key : keys) text += "\n" + (key == ignored ? "" : field_text(result, key));
  return text;
}

void add(Comparison& comparison, const Json& base, const Json* other, const std::string& base_name,
         const std::string& other_name, const std::string& key) {
  if (!is_ok(base)) return;
  if (other != nullptr && is_ok(*other)) {
    comparison.pairs.push_back(make_pair_of(base, *other, base_name, other_name, key));
    return;
  }
  comparison.missing.push_back(fmt::format(
      "{} on {} with {}: {}", row_of(base, key), field_text(base, "label"), other_name,
      other != nullptr ? field_text(*other, "status") + ", " + field_text(*other, "reason")
                       : "no such cell"));
}

}  // namespace

Pair make_pair_of(const Json& base, const Json& other, std::string base_name,
                  std::string other_name, const std::string& key) {
  Pair pair{&base, &other, std::move(base_name), std::move(other_name), row_of(base, key)};
  if (key != "toolchain" && !key.empty() && base["toolchain"] != "native")
    pair.row += " " + field_text(base, "toolchain");
  pair.ratio = interleaved(base, other) ? paired_ratio(rates_of(other), rates_of(base))
                                        : ratio_of(estimate_of(other), estimate_of(base));
  pair.weak = std::min(rates_of(base).size(), rates_of(other).size()) < 2;
  for (const auto& [field, mark] : {std::pair{"engine", "engines"},
                                    {"host", "hosts"},
                                    {"batch_size", "batch sizes"},
                                    {"precision", "precisions"},
                                    {"mode", "modes"},
                                    {"data", "data"},
                                    {"optimizer", "optimizers"},
                                    {"label", "devices"}}) {
    const std::string ours = field_text(base, field);
    const std::string theirs = field_text(other, field);
    if (field == key || ours == theirs) continue;
    pair.marks.push_back(
        fmt::format("{} {}", ours.empty() || theirs.empty() ? "perhaps across" : "across", mark));
  }
  for (const char* field : {"image_size", "num_classes", "graph_hash", "deterministic"}) {
    const std::string ours = field_text(base, field);
    const std::string theirs = field_text(other, field);
    if (ours.empty() || theirs.empty() || ours == theirs) continue;
    if (field != key) pair.marks.push_back(fmt::format("across {}", field));
    break;  // either of the first two changes the graph
  }
  if (!field_text(base, "source").empty() || !field_text(other, "source").empty())
    pair.marks.emplace_back("imported");
  return pair;
}

Comparison compare_by(const std::vector<Json>& results, const std::string& key) {
  const auto name = [&](const Json& result) {
    return identity(result, key, {"system", "label", "toolchain"});
  };
  std::vector<const Json*> order;
  order.reserve(results.size());
  for (const Json& result : results) order.push_back(&result);
  const char* position = key == "toolchain" ? "toolchain" : key == "label" ? "device" : "cell";
  const Json& first = *std::ranges::min(
      order, {}, [&](const Json* r) { return (*r)["position"][position].template get<int>(); });
  const std::string base_name = value_of(first, key);
  std::map<std::string, const Json*> bases;
  for (const Json& result : results) {
    if (value_of(result, key) == base_name) bases[name(result)] = &result;
  }
  Comparison comparison;
  for (const Json& result : results) {
    const auto base = bases.find(name(result));
    if (base != bases.end() && base->second != &result)
      add(comparison, *base->second, &result, base_name, value_of(result, key), key);
  }
  return comparison;
}

Comparison compare_folders(const std::vector<Json>& base, const std::vector<Json>& other,
                           const std::string& base_name, const std::string& other_name) {
  // From the strictest match to the loosest. A match counts only if it is the only one on each
  // side.
  const auto names = [](const Json& result) {
    return std::array{"0" + identity(result, "", {"label", "toolchain"}),
                      "1" + identity(result, "", {"label"}),
                      "2" + identity(result, "", {"device", "toolchain"}),
                      "3" + identity(result, "", {"device"}),
                      "4" + identity(result, "", {}),
                      "5" + field_text(result, "model")};
  };
  std::multimap<std::string, const Json*> ours;
  std::multimap<std::string, const Json*> theirs;
  for (const auto& [side, index] : {std::pair{&base, &ours}, {&other, &theirs}}) {
    for (const Json& result : *side) {
      for (const std::string& name : names(result)) index->emplace(name, &result);
    }
  }
  Comparison comparison;
  for (const Json& result : base) {
    const Json* match = nullptr;
    for (const std::string& name : names(result)) {
      if (match == nullptr && ours.count(name) == 1 && theirs.count(name) == 1)
        match = theirs.find(name)->second;
    }
    const auto side = [](const std::string& folder, const Json& own) {
      return folder + ":" + field_text(own, "toolchain");
    };
    add(comparison, result, match, side(base_name, result),
        match != nullptr ? side(other_name, *match) : other_name, "");
  }
  return comparison;
}

Estimate Group::mean() const {
  std::vector<Estimate> ratios;
  ratios.reserve(pairs.size());
  for (const Pair* pair : pairs) ratios.push_back(pair->ratio);
  return geometric_mean(ratios);
}

std::vector<Group> group_pairs(const Comparison& comparison) {
  std::vector<Group> groups;
  std::map<std::array<std::string, 3>, std::size_t> index;
  for (const Pair& pair : comparison.pairs) {
    const std::string label = field_text(*pair.other, "label");
    const auto [entry, is_new] =
        index.insert({{pair.base_name, pair.other_name, label}, groups.size()});
    if (is_new) groups.push_back({pair.base_name, pair.other_name, label});
    groups[entry->second].pairs.push_back(&pair);
  }
  return groups;
}

}  // namespace cnnbench
