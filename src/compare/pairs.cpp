#include "compare/pairs.hpp"

#include <map>
#include <set>

#include "report/identity.hpp"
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

std::string swept_value(const Json& result, const std::string& key) {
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

std::string name_with(const Json& result, const std::string& side, const std::string& key) {
  return fmt::format("{} on {} with {}", row_of(result, key), field_text(result, "label"), side);
}

std::string outcome(const Json* result) {
  return result != nullptr ? field_text(*result, "status") + ", " + field_text(*result, "reason")
                           : "no such cell";
}

void add(Comparison& comparison, const Json& base, const Json* other, const std::string& base_name,
         const std::string& other_name, const std::string& key) {
  if (!is_ok(base)) {
    // Nobody can tell what a lost base would have shown.
    (base.contains("lost") ? comparison.missing : comparison.without_base)
        .push_back(name_with(base, base_name, key) + ": " + outcome(&base));
    return;
  }
  if (other != nullptr && is_ok(*other)) {
    comparison.pairs.push_back(make_pair_of(base, *other, base_name, other_name, key));
    return;
  }
  comparison.missing.push_back(name_with(base, other_name, key) + ": " + outcome(other));
}

/// From the strictest match to the loosest. The first three hold cells of the same work.
std::vector<std::string> names_across_folders(const Json& result) {
  const auto with = [&](std::string name, std::initializer_list<const char*> keys) {
    for (const char* key : keys) name += "\n" + field_text(result, key);
    return name;
  };
  const std::string work = work_of(result);
  return {with("0" + work, {"label", "toolchain", "system", "host"}),
          with("1" + work, {"label", "toolchain", "system"}),
          with("2" + work, {"label", "toolchain"}),
          "3" + identity(result, "", {"label", "toolchain"}),
          with("4" + work, {"label"}),
          "5" + identity(result, "", {"label"}),
          "6" + identity(result, "", {"device", "toolchain"}),
          "7" + identity(result, "", {"device"}),
          "8" + identity(result, "", {}),
          "9" + field_text(result, "model")};
}

}  // namespace

Pair make_pair_of(const Json& base, const Json& other, std::string base_name,
                  std::string other_name, const std::string& key) {
  Pair pair{&base, &other, std::move(base_name), std::move(other_name), row_of(base, key)};
  if (key != "toolchain" && !key.empty() && base["toolchain"] != "native")
    pair.row += " " + field_text(base, "toolchain");
  pair.ratio = interleaved(base, other) ? paired_ratio(rates_of(other), rates_of(base))
                                        : ratio_of(estimate_of(other), estimate_of(base));
  pair.weak = !has_repeats(base) || !has_repeats(other);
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
  const std::string base_name = swept_value(first, key);
  std::map<std::string, const Json*> bases;
  for (const Json& result : results) {
    if (swept_value(result, key) == base_name) bases[name(result)] = &result;
  }
  Comparison comparison;
  for (const Json& result : results) {
    const auto base = bases.find(name(result));
    if (base == bases.end()) {
      comparison.without_base.push_back(name_with(result, base_name, key) + ": " +
                                        outcome(nullptr));
    } else if (base->second != &result) {
      add(comparison, *base->second, &result, base_name, swept_value(result, key), key);
    }
  }
  return comparison;
}

Comparison compare_folders(const std::vector<Json>& base, const std::vector<Json>& other,
                           const std::string& base_name, const std::string& other_name) {
  std::multimap<std::string, const Json*> ours;
  std::multimap<std::string, const Json*> theirs;
  for (const auto& [side, index] : {std::pair{&base, &ours}, {&other, &theirs}}) {
    for (const Json& result : *side) {
      for (const std::string& name : names_across_folders(result)) index->emplace(name, &result);
    }
  }
  Comparison comparison;
  std::set<const Json*> matched;
  for (const Json& result : base) {
    // A match must be the only one on each side. Only like cells, as of several nodes, may share
    // one.
    const Json* match = nullptr;
    for (const std::string& name : names_across_folders(result)) {
      if (match == nullptr && (name[0] <= '2' || ours.count(name) == 1) && theirs.count(name) == 1)
        match = theirs.find(name)->second;
    }
    matched.insert(match);
    const auto side = [](const std::string& folder, const Json& own) {
      return folder + ":" + field_text(own, "toolchain");
    };
    add(comparison, result, match, side(base_name, result),
        match != nullptr ? side(other_name, *match) : other_name, "");
  }
  for (const Json& result : other) {
    if (!matched.contains(&result))
      comparison.without_base.push_back(name_with(result, base_name, "") + ": " + outcome(nullptr));
  }
  return comparison;
}

std::vector<Json> pool_runs(std::vector<Json> results) {
  std::vector<Json> pooled;
  std::map<std::string, std::size_t> index;
  for (Json& result : results) {
    const std::string cell =
        join({cell_of(result), field_text(result, "host"), field_text(result, "device_name"),
              result.value("toolchain_settings", Json()).dump()},
             "\n");
    // Rows of one matrix that sweeps anything else stay apart.
    Json swept = result["swept"];
    const bool numbered = swept.erase("run") > 0 && is_ok(result);
    if (numbered) {
      result["swept"] = swept;
      result.emplace("rates", Json::array({result["images_per_second"]}));
    }
    if (!numbered || index.emplace(cell + swept.dump(), pooled.size()).second) {
      pooled.push_back(std::move(result));
      continue;
    }
    Json& first = pooled[index[cell + swept.dump()]];
    for (const char* key : {"rates", "rounds"}) {
      for (const Json& item : result.value(key, Json::array())) first[key].push_back(item);
    }
    const Estimate rate = rate_from_repeats(rates_of(first));
    first.update({{"images_per_second", rate.value},
                  {"ci_low", rate.low()},
                  {"ci_high", rate.high()},
                  {"degrees_of_freedom", rate.degrees},
                  {"repeats", first["rates"].size()}});
  }
  return pooled;
}

Verdict Pair::verdict() const { return weak ? Verdict::kInconclusive : verdict_of(ratio); }

bool Pair::is_wide_gap() const {
  return std::abs(std::log(ratio.value)) > std::log(1.25) &&
         (!ratio.has_interval() || verdict_of(ratio) != Verdict::kInconclusive);
}

bool Group::is_weak() const { return std::ranges::any_of(pairs, &Pair::weak); }

Verdict Group::verdict() const { return is_weak() ? Verdict::kInconclusive : verdict_of(mean()); }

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
