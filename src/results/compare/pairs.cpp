#include "results/compare/pairs.hpp"

#include <map>
#include <set>

#include "base/fold.hpp"
#include "results/folder/results.hpp"
#include "schema/fields.hpp"
#include "schema/identity.hpp"

namespace cnnbench {
namespace {

Estimate estimate_of(const Result& result) {
  const double rate = *result.rate;
  if (!result.ci_high || *result.ci_high < rate) return {rate};
  // An imported interval does not say what is behind it, so it is taken as barely supported.
  const double degrees = result.degrees_of_freedom.value_or(2);
  return {rate, std::log(*result.ci_high / rate) / student_t95(degrees), degrees};
}

/// Whether each repeat of one ran beside the same repeat of the other.
bool interleaved(const Result& base, const Result& other) {
  return base.rounds.size() > 1 && base.rounds == other.rounds;
}

std::string row_of(const Result& result, const std::string& ignored) {
  std::string row = result.model;
  for (const auto& [key, value] : result.swept) {
    if (key != ignored) row += fmt::format(" {}={}", key, value);
  }
  return row;
}

std::string name_with(const Result& result, const std::string& side, const std::string& key) {
  return fmt::format("{} on {} with {}", row_of(result, key), result.label, side);
}

std::string outcome(const Result* result) {
  return result != nullptr ? name_of(result->status) + ", " + result->reason : "no such cell";
}

void add(Comparison& comparison, const Result& base, const Result* other,
         const std::string& base_name, const std::string& other_name, const std::string& key) {
  if (!base.ok()) {
    // Nobody can tell what a lost base would have shown.
    (base.lost.has_value() ? comparison.missing : comparison.without_base)
        .push_back(name_with(base, base_name, key) + ": " + outcome(&base));
    return;
  }
  if (other != nullptr && other->ok() && other->unit != base.unit) {
    comparison.missing.push_back(fmt::format("{}: its rate is in {}, and the base's in {}",
                                             name_with(base, other_name, key), other->unit,
                                             base.unit));
    return;
  }
  if (other != nullptr && other->ok()) {
    comparison.pairs.push_back(make_pair_of(base, *other, base_name, other_name, key));
    return;
  }
  comparison.missing.push_back(name_with(base, other_name, key) + ": " + outcome(other));
}

/// From the strictest match to the loosest. The first three hold cells of the same work.
std::vector<std::string> names_across_folders(const Result& result) {
  const std::string work = identity(result, Likeness::kSameWork);
  const std::string row = row_of(result, "");
  const std::vector<std::vector<std::string>> names{
      {"0", work, result.label, result.toolchain, result.system, result.host},
      {"1", work, result.label, result.toolchain, result.system},
      {"2", work, result.label, result.toolchain},
      {"3", row, result.label, result.toolchain},
      {"4", work, result.label},
      {"5", row, result.label},
      {"6", row, result.device, result.toolchain},
      {"7", row, result.device},
      {"8", row},
      {"9", result.model}};
  return each(names, [](const auto& parts) { return join(parts, "\n"); });
}

/// What differs besides `key`, which is being compared.
std::vector<std::string> marks_of(const Result& base, const Result& other, const std::string& key) {
  static const ByName<std::string> kPlurals{
      {"engine", "engines"},       {"host", "hosts"},   {"batch_size", "batch sizes"},
      {"precision", "precisions"}, {"mode", "modes"},   {"data", "data"},
      {"optimizer", "optimizers"}, {"label", "devices"}};
  std::vector<std::string> marks;
  for (const auto& [name, plural] : kPlurals) {
    const std::string ours = field_text(base, name);
    const std::string theirs = field_text(other, name);
    if (name == key || ours == theirs) continue;
    marks.push_back((ours.empty() || theirs.empty() ? "perhaps across " : "across ") + plural);
  }
  // A size changes the hashes too, so the first of them all is enough.
  bool other_graph = false;
  for (const Trait& trait : all_traits()) {
    if ((trait.roles & (kWork | kUnmarked)) != kWork || kPlurals.find(trait.name) != nullptr)
      continue;
    const std::string ours = trait.value(base);
    const std::string theirs = trait.value(other);
    if (ours.empty() || theirs.empty() || ours == theirs) continue;
    const bool of_graph = trait.name == "image_size" || trait.name == "num_classes" ||
                          trait.name == "sequence_length" || trait.name.ends_with("_hash");
    if (of_graph && std::exchange(other_graph, true)) continue;
    if (trait.name != key) marks.push_back("across " + trait.name);
  }
  if (!base.source.empty() || !other.source.empty()) marks.emplace_back("imported");
  return marks;
}

}  // namespace

Pair make_pair_of(const Result& base, const Result& other, std::string base_name,
                  std::string other_name, const std::string& key) {
  Pair pair{&base, &other, std::move(base_name), std::move(other_name), row_of(base, key)};
  if (key != "toolchain" && !key.empty() && base.toolchain != "native")
    pair.row += " " + base.toolchain;
  pair.ratio = interleaved(base, other) ? paired_ratio(other.rates, base.rates)
                                        : ratio_of(estimate_of(other), estimate_of(base));
  pair.weak = !base.has_repeats() || !other.has_repeats();
  pair.marks = marks_of(base, other, key);
  return pair;
}

Comparison compare_by(const std::vector<Result>& results, const std::string& key, Base choice) {
  const auto name = [&](const Result& result) {
    std::string text = row_of(result, key);
    for (const char* field : {"system", "label", "toolchain"})
      text += "\n" + (field == key ? "" : field_text(result, field));
    return text;
  };
  const auto position = key == "toolchain" ? &Position::toolchain
                        : key == "label"   ? &Position::device
                                           : &Position::cell;
  // A sweep of `sequence_length` or `image_size` passes over the models that have no such size.
  const auto is_swept = [&](const Result& result) { return result.swept.find(key) != nullptr; };
  const bool sweeps = std::ranges::any_of(results, is_swept);
  std::map<std::string, std::set<std::string>> rivals;
  for (const Result& result : results) rivals[name(result)].insert(row_value(result, key));
  const Result& first = *std::ranges::min_element(results, {}, [&](const Result& r) {
    const bool is_alone = choice == Base::kFirstWithRival && rivals[name(r)].size() == 1;
    return std::tuple{sweeps && !is_swept(r), is_alone, r.position.*position};
  });
  const std::string base_name = row_value(first, key);
  std::map<std::string, const Result*> bases;
  for (const Result& result : results) {
    if (row_value(result, key) == base_name) bases[name(result)] = &result;
  }
  Comparison comparison;
  for (const Result& result : results) {
    if (sweeps && row_value(result, key).empty()) continue;
    const auto base = bases.find(name(result));
    if (base == bases.end()) {
      comparison.without_base.push_back(name_with(result, base_name, key) + ": " +
                                        outcome(nullptr));
    } else if (base->second != &result) {
      add(comparison, *base->second, &result, base_name, row_value(result, key), key);
    }
  }
  return comparison;
}

Comparison compare_folders(const std::vector<Result>& base, const std::vector<Result>& other,
                           const std::string& base_name, const std::string& other_name) {
  std::multimap<std::string, const Result*> ours;
  std::multimap<std::string, const Result*> theirs;
  for (const auto& [side, index] : {std::pair{&base, &ours}, {&other, &theirs}}) {
    for (const Result& result : *side) {
      for (const std::string& name : names_across_folders(result)) index->emplace(name, &result);
    }
  }
  Comparison comparison;
  std::set<const Result*> matched;
  for (const Result& result : base) {
    // A match must be the only one on each side. Only like cells, as of several nodes, may share
    // one.
    const Result* match = nullptr;
    for (const std::string& name : names_across_folders(result)) {
      if (match == nullptr && (name[0] <= '2' || ours.count(name) == 1) && theirs.count(name) == 1)
        match = theirs.find(name)->second;
    }
    matched.insert(match);
    const auto side = [](const std::string& folder, const Result& own) {
      return folder + ":" + own.toolchain;
    };
    add(comparison, result, match, side(base_name, result),
        match != nullptr ? side(other_name, *match) : other_name, "");
  }
  for (const Result& result : other) {
    if (!matched.contains(&result))
      comparison.without_base.push_back(name_with(result, base_name, "") + ": " + outcome(nullptr));
  }
  return comparison;
}

std::vector<Result> pool_runs(std::vector<Result> results) {
  std::vector<Result> pooled;
  std::map<std::string, std::size_t> index;
  std::map<std::string, std::vector<Evaluation>> reached;
  for (Result& result : results) {
    if (!result.ok() || !result.swept.remove("run")) {
      pooled.push_back(std::move(result));
      continue;
    }
    if (result.rates.empty()) result.rates = {*result.rate};
    // Rows of one matrix that sweeps anything else stay apart.
    const std::string cell = identity(result, Likeness::kSameHardware) +
                             json_line(encode(result.toolchain_settings)) +
                             json_line(encode(result.swept));
    if (result.seconds_to_target && result.accuracy)
      reached[cell].push_back({0, *result.seconds_to_target, *result.accuracy});
    if (index.emplace(cell, pooled.size()).second) {
      pooled.push_back(std::move(result));
      continue;
    }
    Result& first = pooled[index[cell]];
    std::ranges::copy(result.rates, std::back_inserter(first.rates));
    std::ranges::copy(result.rounds, std::back_inserter(first.rounds));
    set_rate(first, rate_from_repeats(first.rates));
    first.repeats = first.rates.size();
    if (reached.contains(cell)) set_time_to_target(first, reached[cell]);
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

Estimate Group::mean() const { return geometric_mean(each(pairs, &Pair::ratio)); }

std::vector<Group> group_pairs(const Comparison& comparison) {
  std::vector<Group> groups;
  std::map<std::array<std::string, 3>, std::size_t> index;
  for (const Pair& pair : comparison.pairs) {
    // A mean over models and probes together would say nothing of either.
    const std::string label = pair.other->label + (pair.other->is_probe() ? " probes" : "");
    const auto [entry, is_new] =
        index.insert({{pair.base_name, pair.other_name, label}, groups.size()});
    if (is_new) groups.push_back({pair.base_name, pair.other_name, label});
    groups[entry->second].pairs.push_back(&pair);
  }
  return groups;
}

}  // namespace cnnbench
