#include <iostream>

#include "base/fold.hpp"
#include "cli/command.hpp"
#include "results/score/entrants.hpp"
#include "results/score/output.hpp"
#include "schema/fields.hpp"

namespace cnnbench {
namespace {

/// The values of a repeated flag such as `--price a=5`, each cut at its last `=`.
ByName<std::string> assignments(const Arguments& arguments, const std::string& flag) {
  ByName<std::string> pairs;
  for (const std::string& text : arguments.all(flag)) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos)
      throw InputError("--{} needs NAME=VALUE, not {}", flag, quote(text));
    pairs.emplace_back(trim(text.substr(0, equals)), trim(text.substr(equals + 1)));
  }
  return pairs;
}

std::function<bool(const Result&)> wanted_cells(const Arguments& arguments) {
  std::map<const Field*, std::vector<std::string>> wanted;
  for (const auto& [column, values] : assignments(arguments, "only")) {
    const Field& field =
        all_columns()[find_name("column", column, each(all_columns(), &Field::name))];
    for (const std::string& value : split(values, ',')) wanted[&field].push_back(fold_name(value));
  }
  return [=](const Result& result) {
    return std::ranges::all_of(wanted, [&](const auto& entry) {
      const std::string value = entry.first->text(result);
      // A cell that failed may not say, and must not vanish.
      return (value.empty() && !result.ok()) ||
             std::ranges::count(entry.second, fold_name(value)) > 0;
    });
  };
}

int score(const Arguments& arguments) {
  const auto file = arguments.value("weights");
  const Weights weights = file ? read_weights(*file) : Weights();
  const Entrants entrants(*arguments.value("base"), arguments.value("base-system").value_or(""),
                          arguments.paths("DIR"), wanted_cells(arguments));
  const std::vector<std::string> names = each(entrants.all(), &Entrant::name);
  std::map<std::string, double> prices;
  for (const auto& [system, price] : assignments(arguments, "price"))
    prices[names[find_name("system", system, names)]] = read_price(price);
  const std::vector<Score> scores = score_systems(entrants.all(), weights, prices);
  std::cout << (arguments.on("json") ? json_document(scores_json(scores)) : scores_text(scores));
  const bool whole =
      std::ranges::all_of(scores, [](const Score& own) { return own.missing.empty(); });
  return whole ? kExitOk : kExitNotOk;
}

}  // namespace

Command score_command() {
  return {
      "score",
      "Rank systems by a weighted geometric mean against a base",
      {{"DIR", kPositionals, "Folders of results, or a folder of such folders", true},
       required(flag_with("base", "DIR", "The folder of the system that scores 1")),
       flag_with("base-system", "NAME", "The base's name, if its folder holds several systems"),
       flag_with("weights", "FILE",
                 "A file that maps models to numbers; without it, all count the same"),
       flag_with("price", "SYSTEM=NUMBER", "A system's price, for the score per unit of cost",
                 kRepeated),
       flag_with("only", "COLUMN=VALUE,...", "Use only such cells, as in engine=pytorch",
                 kRepeated),
       {"json", kSwitch, "Print JSON"}},
      score,
      {"cnnbench score bids --base results/current",
       "cnnbench score bids --base results/current --weights weights.yaml --price offer-a=250000"}};
}

}  // namespace cnnbench
