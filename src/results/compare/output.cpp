#include "results/compare/output.hpp"

#include <set>

#include "base/fold.hpp"
#include "results/compare/differences.hpp"
#include "results/folder/sheet.hpp"
#include "schema/fields.hpp"

namespace cnnbench {
namespace {

std::vector<Difference> group_differences(const Group& group) {
  std::vector<Difference> all;
  std::set<std::string> keys;
  for (const Pair* pair : group.pairs) {
    for (Difference& difference : find_differences(*pair)) {
      if (keys.insert(difference.key).second) all.push_back(std::move(difference));
    }
  }
  return all;
}

void add_ratio(const Estimate& ratio, Verdict verdict, bool weak, Json& json) {
  json["ratio"] = ratio.value;
  json.update(interval_json(ratio));
  json["verdict"] = name_of(verdict);
  json["weak_evidence"] = weak;
}

std::string kinds_text(const Pair& pair) {
  auto extra = extra_seconds_by_kind(pair);
  const bool differs = pair.verdict() == Verdict::kFaster || pair.verdict() == Verdict::kSlower;
  if (extra.empty() || !(differs || pair.is_wide_gap())) return "";
  extra.resize(std::min<std::size_t>(extra.size(), 3));
  const auto parts = each(extra, [](const auto& kind) {
    return fmt::format("{} {:+.1f} ms", kind.first, 1e3 * kind.second);
  });
  return fmt::format("In a step of {}: {}\n", pair.row, join(parts, ", "));
}

std::string target_text(const Pair& pair) {
  const auto side = [](const Result& result, const std::string& name) {
    return fmt::format("{} reached {} in {} seconds", name, figure_text(result.accuracy),
                       figure_text(result.seconds_to_target));
  };
  if (!pair.base->seconds_to_target || !pair.other->seconds_to_target) return "";
  return fmt::format("To the target of {}: {}, and {}\n", pair.row,
                     side(*pair.base, pair.base_name), side(*pair.other, pair.other_name));
}

std::string group_text(const Group& group) {
  const std::string unit = group.pairs[0]->base->unit;
  const bool mixed =
      std::ranges::any_of(group.pairs, [&](const Pair* pair) { return pair->base->unit != unit; });
  Sheet sheet{{"model", group.base_name, group.other_name, "ratio", "95% interval", "verdict", ""}};
  const auto add_row = [&](std::vector<std::string> row, const Estimate& ratio, Verdict verdict,
                           const std::string& marks) {
    row.insert(
        row.end(),
        {fmt::format("{:.3f}", ratio.value),
         ratio.has_interval() ? fmt::format("{:.3f} to {:.3f}", ratio.low(), ratio.high()) : "-",
         name_of(verdict), marks});
    sheet.push_back(row);
  };
  std::string notes;
  for (const Pair* pair : group.pairs) {
    add_row({pair->row, figure_text(pair->base->rate), figure_text(pair->other->rate)}, pair->ratio,
            pair->verdict(), join(pair->marks, ", "));
    notes += kinds_text(*pair) + target_text(*pair);
  }
  add_row({"geometric mean", "", ""}, group.mean(), group.verdict(), "");
  for (std::size_t row = 0; mixed && row < sheet.size(); ++row) {
    sheet[row].insert(sheet[row].begin() + 1, row == 0 ? "unit"
                                              : row > group.pairs.size()
                                                  ? ""
                                                  : group.pairs[row - 1]->base->unit);
  }
  std::string text =
      fmt::format("{} against {} on {}{}\n{}", group.other_name, group.base_name, group.label,
                  mixed ? "" : ", in " + unit_in_words(unit), to_text(sheet));
  if (group.is_weak())
    text += fmt::format(
        "One run a side is weak evidence, and gets no verdict: its interval covers only the noise "
        "within one process. Set `repeats: {}`.\n",
        kAdvisedRepeats);
  const std::vector<Difference> differences = group_differences(group);
  if (!differences.empty()) text += "What differs, likeliest cause first:\n";
  for (const Difference& difference : differences) text += "  - " + difference.text + "\n";
  return text + notes;
}

}  // namespace

Json interval_json(const Estimate& estimate) {
  if (!estimate.has_interval()) return {{"ci_low", nullptr}, {"ci_high", nullptr}};
  return {{"ci_low", estimate.low()}, {"ci_high", estimate.high()}};
}

std::string comparison_text(const Comparison& comparison) {
  std::string text = join(each(group_pairs(comparison), group_text), "\n");
  for (const auto* list : {&comparison.missing, &comparison.without_base}) {
    for (const std::string& cell : *list) text += "Not compared: " + cell + "\n";
  }
  return text;
}

Json comparison_json(const Comparison& comparison) {
  Json json{{"pairs", Json::array()},
            {"differences", Json::array()},
            {"geometric_means", Json::array()},
            {"missing", comparison.missing},
            {"without_base", comparison.without_base}};
  for (const Group& group : group_pairs(comparison)) {
    const Json names{
        {"label", group.label}, {"base", group.base_name}, {"other", group.other_name}};
    for (const Pair* pair : group.pairs) {
      Json entry{{"model", pair->base->model}};
      entry.update(names);
      add_ratio(pair->ratio, pair->verdict(), pair->weak, entry);
      entry.update({{"base_images_per_second", encode(pair->base->images_per_second)},
                    {"other_images_per_second", encode(pair->other->images_per_second)},
                    {"swept", encode(pair->other->swept)},
                    {"marks", pair->marks},
                    {"extra_seconds_by_kind", extra_seconds_by_kind(*pair)},
                    {"unit", pair->base->unit}});
      for (const std::string name : {"rate", "accuracy", "seconds_to_target"}) {
        entry["base_" + name] = find_field(name)->get(*pair->base);
        entry["other_" + name] = find_field(name)->get(*pair->other);
      }
      json["pairs"].push_back(entry);
    }
    add_ratio(group.mean(), group.verdict(), group.is_weak(),
              json["geometric_means"].emplace_back(names));
    for (const Difference& difference : group_differences(group)) {
      json["differences"].emplace_back(names).update({{"key", difference.key},
                                                      {"base_value", difference.base},
                                                      {"other_value", difference.other},
                                                      {"text", difference.text}});
    }
  }
  return json;
}

}  // namespace cnnbench
