
#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

/// Without the reasons of failures, which are for the operator.
std::string why_unscored(const Score& score, const Score& base) {
  if (!base.value) return "the base lacks a result";
  return fmt::format("has {} of the base's {} benchmarks", score.parts.size(), base.parts.size());
}

bool is_clear_of(const Score& ahead, const Score& behind) {
  const bool is_sure =
      ahead.value->has_interval() && behind.value->has_interval() && !ahead.weak && !behind.weak;
  return is_sure ? ahead.value->low() > behind.value->high()
                 : ahead.value->value > 1.25 * behind.value->value;
}

}  // namespace

std::vector<Score> scores_of(const Systems& systems, const Site& site) {
  std::vector<Entrant> entrants = each(systems, entrant_of);
  std::erase_if(entrants, [](const Entrant& own) {
    return std::ranges::all_of(own.cells, &Result::is_probe);
  });
  if (entrants.size() < 2) return {};
  const auto position = [&](const Yaml& name) {
    return name.convert("a system", [&](const std::string& text) {
      return find_name("system", text, each(entrants, &Entrant::name));
    });
  };
  if (site.base) std::swap(entrants[0], entrants[position(*site.base)]);
  std::map<std::string, double> prices;
  for (std::size_t i = 0; site.prices && i < site.prices->keys.size(); ++i) {
    prices[entrants[position(site.prices->keys[i])].name] =
        site.prices->items[i].convert("a price", read_price);
  }
  std::vector<Score> scores = score_systems(entrants, site.weights, prices);
  // Systems that merely share a page need not have done the same work.
  if (!site.base &&
      std::ranges::count_if(scores, [](const Score& own) { return own.value.has_value(); }) < 2)
    return {};
  return scores;
}

void add_score_answer(const std::vector<Score>& scores, Document& page) {
  std::vector<const Score*> ranked;
  for (const Score& score : scores) {
    if (score.value) ranked.push_back(&score);
  }
  if (ranked.size() < 2) return;
  std::ranges::stable_sort(ranked, std::greater{},
                           [](const Score* score) { return score->value->value; });
  const Score& first = *ranked[0];
  const Score& second = *ranked[1];
  const std::string among = ranked.size() < scores.size() ? "Of the systems that did the same work"
                                                          : "Over all the benchmarks";
  page.add(Paragraph{
      is_clear_of(first, second)
          ? fmt::format("{}, {} is the fastest: {} times as fast as the next, {}.", among,
                        first.system, short_figure(first.value->value / second.value->value),
                        second.system)
          : fmt::format("{}, {} and {} are the fastest, and these runs cannot tell them apart.",
                        among, first.system, second.system),
      Paragraph::Kind::kAnswer});
}

void add_score(const std::vector<Score>& scores, Document& page) {
  if (scores.empty()) return;
  const Score& base = scores[0];
  std::map<std::string, double> weights;
  for (const auto& [pair, weight] : base.parts) weights[pair.base->model] += 100 * weight;
  page.add(Paragraph{fmt::format(
      "The score is the geometric mean of a system's best rates over those of {}, which scores 1. "
      "A system that has not done all of the same work gets none. The weights are {}.",
      base.system,
      listed(each(weights,
                  [](const auto& own) { return fmt::format("{} {:.3g}%", own.first, own.second); }),
             20))});
  const std::array outlays{std::pair{&Score::per_watt, "Per watt"},
                           std::pair{&Score::per_cost, "Per unit of cost"}};
  Table table = make_table("The scores, with their 95% intervals", {"System"}, {"Score"});
  Bars bars{"Times as fast as " + base.system, {}, {}, 1};
  std::vector<std::string> notes;
  for (const Score& score : scores) {
    const auto value =
        score.value && (score.weak || &score == &base) ? Estimate{score.value->value} : score.value;
    table.body.push_back(
        {{score.system},
         value ? ratio_field(*value) : Table::Field{"-", why_unscored(score, base)}});
    if (!value) continue;
    bars.groups.push_back({score.system, {bar_of(*value)}});
    if (score.weak) table.body.back()[1].detail = "single runs";
    if (!score.missing.empty())
      notes.push_back(score.system + " had failures, and its other results stand in for them.");
    for (const std::string& note : score.notes)
      notes.push_back(score.system + ": " + replace_all(note, "batch_size", "batch size") + ".");
  }
  for (const auto& [outlay, heading] : outlays) {
    if (std::none_of(scores.begin() + 1, scores.end(),
                     [&, own = outlay](const Score& score) { return score.*own; }))
      continue;
    table.head[0].push_back({heading});
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const auto& own = scores[i].*outlay;
      table.body[i].push_back(own ? Table::Field{short_figure(own->value), own->basis}
                                  : Table::Field{"-"});
    }
  }
  if (bars.groups.size() > 1) page.add(bar_chart("The score", bars));
  page.add(table);
  page.add_group(Fold{"Notes on the scores"}, [&] { page.add(List{notes}); });
}

}  // namespace cnnbench::page
