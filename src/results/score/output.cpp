#include "results/score/output.hpp"

#include "results/compare/output.hpp"
#include "results/folder/tables.hpp"

namespace cnnbench {
namespace {

std::string three_decimals(double value) { return fmt::format("{:.3f}", value); }

std::string bounds_text(const Estimate& ratio) {
  return ratio.has_interval() ? fmt::format("{:.3f} to {:.3f}", ratio.low(), ratio.high()) : "-";
}

std::string parts_text(const Score& score) {
  Sheet sheet{{"model", "weight", "base", "rate", "unit", "ratio", "95% interval", "fastest cell"}};
  for (const auto& [pair, weight] : score.parts) {
    sheet.push_back({row_name(*pair.base), three_decimals(weight), figure_text(pair.base->rate),
                     figure_text(pair.other->rate), pair.base->unit,
                     three_decimals(pair.ratio.value), bounds_text(pair.ratio),
                     pair.other->label + " with " + pair.other->toolchain});
  }
  return score.parts.empty() ? "" : to_text(sheet);
}

std::string remarks_text(const Score& score) {
  std::string text;
  for (const std::string& cell : score.missing) text += "Missing: " + cell + "\n";
  if (!score.value) text += "It has no score, since a mean of other work would rank it wrongly.\n";
  if (score.value && score.weak)
    text +=
        "Some cells are single runs, so the interval leaves out how runs differ. Set `repeats: "
        "5`.\n";
  for (const std::string& note : score.notes) text += "Note: " + note + "\n";
  if (score.per_watt) text += "The watts are those of " + score.per_watt->basis + ".\n";
  if (score.per_cost) text += "The cost is the " + score.per_cost->basis + ".\n";
  return text;
}

void add_bounds(const std::optional<Estimate>& ratio, const char* key, Json& json) {
  json[key] = ratio ? Json(ratio->value) : Json();
  json.update(interval_json(ratio.value_or(Estimate())));
}

}  // namespace

std::string scores_text(const std::vector<Score>& scores) {
  Sheet sheet{{"system", "score", "95% interval", "per watt", "per cost"}};
  std::string details;
  for (const Score& score : scores) {
    const bool is_base = &score == scores.data();
    const auto figure = [](const auto& own) { return own ? three_decimals(own->value) : "-"; };
    sheet.push_back({score.system, figure(score.value),
                     is_base       ? "the base"
                     : score.value ? bounds_text(*score.value)
                                   : "-",
                     figure(score.per_watt), figure(score.per_cost)});
    const std::string own = (is_base ? "" : parts_text(score)) + remarks_text(score);
    if (!own.empty()) details += fmt::format("\n{}\n{}", score.system, own);
  }
  return to_text(sheet) + details;
}

Json scores_json(const std::vector<Score>& scores) {
  return each(scores, [](const Score& score) {
    Json json{{"system", score.system}};
    add_bounds(score.value, "score", json);
    json.update(
        {{"missing", score.missing}, {"notes", score.notes}, {"weak_evidence", score.weak}});
    for (const auto& [key, own] :
         {std::pair{"per_watt", &score.per_watt}, {"per_cost", &score.per_cost}}) {
      json[key] = *own ? Json((*own)->value) : Json();
      json[std::string(key) + "_basis"] = *own ? Json((*own)->basis) : Json();
    }
    json["benchmarks"] = each(score.parts, [](const Score::Part& part) {
      const Result& own = *part.pair.other;
      Json entry{{"model", own.model},         {"swept", encode(part.pair.base->swept)},
                 {"weight", part.weight},      {"label", own.label},
                 {"toolchain", own.toolchain}, {"unit", own.unit},
                 {"rate", *own.rate},          {"base_rate", *part.pair.base->rate}};
      add_bounds(part.pair.ratio, "ratio", entry);
      return entry;
    });
    return json;
  });
}

}  // namespace cnnbench
