#include "results/score/score.hpp"

#include <set>

#include "results/folder/tables.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

/// The watts or the cost of a cell, with the name of what it covers.
using Outlay = std::optional<std::pair<double, std::string>>;

Outlay node_watts(const Result& cell) {
  if (!(cell.node_watts > 0)) return {};
  return {{*cell.node_watts,
           "the nodes" +
               (cell.energy_leaves_out.empty() ? "" : ", without " + cell.energy_leaves_out)}};
}

Outlay gpu_watts(const Result& cell) {
  return cell.gpu_watts > 0 ? Outlay({*cell.gpu_watts, "the GPUs alone"}) : Outlay();
}

Outlay service_units(const Result& cell) {
  for (const auto& [figure, what] : kCostsOfAMillion) {
    if (cell.*figure > 0) return {{*(cell.*figure) * *cell.rate, "service units"}};
  }
  return {};
}

/// Nothing unless both sides of every part have the outlay, and all cover the same.
std::optional<Efficiency> efficiency(const Score& score, Outlay (*outlay_of)(const Result&)) {
  Efficiency found{score.value->value, ""};
  for (const auto& [pair, weight] : score.parts) {
    const Outlay base = outlay_of(*pair.base);
    const Outlay own = outlay_of(*pair.other);
    if (!base || !own || base->second != own->second) return {};
    if (found.basis.empty()) found.basis = own->second;
    if (found.basis != own->second) return {};
    found.value *= std::pow(base->first / own->first, weight);
  }
  return found;
}

class Scorer {
 public:
  Scorer(const std::vector<Entrant>& entrants, const Weights& weights)
      : entrants_(entrants), benchmarks_(find_benchmarks(entrants)) {
    std::map<std::string, int> counts;
    for (const Benchmark& benchmark : benchmarks_) {
      if (!benchmark.cells[0].empty()) ++counts[benchmark.first->model];
    }
    if (counts.empty())
      throw InputError("the base, {}, has no results of models", entrants[0].name);
    const std::map<std::string, double> shares =
        weights.shares(each(counts, [](const auto& entry) { return entry.first; }));
    weights_ = each(benchmarks_, [&](const Benchmark& benchmark) {
      const std::string& model = benchmark.first->model;
      return benchmark.cells[0].empty() ? 0 : shares.at(model) / counts.at(model);
    });
  }

  Score score(std::size_t entrant) const {
    Score score{entrants_[entrant].name};
    bool whole = true;
    std::vector<std::string> unscored;
    std::set<std::string> unconfirmed;
    for (std::size_t i = 0; i < benchmarks_.size(); ++i) {
      const Benchmark& benchmark = benchmarks_[i];
      if (weights_[i] == 0) {
        if (!benchmark.cells[entrant].empty())
          unscored.push_back(row_name(*benchmark.cells[entrant][0]));
        continue;
      }
      add_missing(benchmark, entrant, score.missing);
      const Result* base = benchmark.fastest(0);
      const Result* own = benchmark.fastest(entrant);
      whole = whole && base != nullptr && own != nullptr;
      if (base == nullptr || own == nullptr) continue;
      score.parts.push_back(
          {make_pair_of(*base, *own, entrants_[0].name, score.system, ""), weights_[i]});
      if (entrant == 0) continue;
      score.weak = score.weak || score.parts.back().pair.weak;
      for (const std::string& name : Work(*base).unconfirmed(Work(*own))) unconfirmed.insert(name);
    }
    if (std::ranges::any_of(entrants_[entrant].cells, &Result::is_probe))
      unscored.emplace_back("the probes");
    if (!unscored.empty()) score.notes.push_back("not in the score: " + join(unscored, "; "));
    if (!unconfirmed.empty())
      score.notes.push_back(
          "its work may differ from the base's, since a source does not give the " +
          join({unconfirmed.begin(), unconfirmed.end()}, " or "));
    if (!whole) return score;
    score.value =
        entrant == 0 ? Estimate{1, 0, 1}
                     : geometric_mean(each(score.parts,
                                           [](const Score::Part& part) { return part.pair.ratio; }),
                                      each(score.parts, &Score::Part::weight));
    return score;
  }

 private:
  void add_missing(const Benchmark& benchmark, std::size_t entrant,
                   std::vector<std::string>& missing) const {
    const std::string name = row_name(*benchmark.first);
    for (const Result* cell : benchmark.cells[entrant]) {
      if (!cell->ok())
        missing.push_back(fmt::format("{} on {} with {} is {}: {}", name, cell->label,
                                      cell->toolchain, name_of(cell->status), cell->reason));
    }
    if (entrant > 0 && benchmark.fastest(0) == nullptr)
      missing.push_back(name + " has no rate in the base");
    if (!benchmark.cells[entrant].empty()) return;
    const auto& cells = entrants_[entrant].cells;
    const auto unlike = std::ranges::find(cells, benchmark.first->model, &Result::model);
    if (unlike == cells.end()) return missing.push_back(name + " was not run");
    missing.push_back(fmt::format("{} was run only as other work: {}", name,
                                  benchmark.work.difference(Work(**unlike, kFreeToDiffer))
                                      .value_or("its unit is " + (*unlike)->unit)));
  }

  const std::vector<Entrant>& entrants_;
  std::vector<Benchmark> benchmarks_;
  std::vector<double> weights_;
};

void add_efficiencies(Score& score, const std::string& base,
                      const std::map<std::string, double>& prices) {
  score.per_watt = efficiency(score, node_watts);
  if (!score.per_watt) score.per_watt = efficiency(score, gpu_watts);
  if (prices.empty()) {
    score.per_cost = efficiency(score, service_units);
  } else if (prices.contains(score.system)) {
    score.per_cost = {score.value->value * prices.at(base) / prices.at(score.system), "price"};
  }
}

}  // namespace

double read_price(const std::string& text) { return read_number("a price", text, 1e-9, 1e15); }

std::vector<Score> score_systems(const std::vector<Entrant>& entrants, const Weights& weights,
                                 const std::map<std::string, double>& prices) {
  const std::string& base = entrants.at(0).name;
  if (!prices.empty() && !prices.contains(base))
    throw InputError("the base, {}, needs a price too", base);
  const Scorer scorer(entrants, weights);
  std::vector<Score> scores;
  for (std::size_t entrant = 0; entrant < entrants.size(); ++entrant) {
    Score& score = scores.emplace_back(scorer.score(entrant));
    if (score.value) add_efficiencies(score, base, prices);
  }
  std::ranges::stable_sort(scores.begin() + 1, scores.end(), std::greater{},
                           [](const Score& score) { return score.value ? score.value->value : 0; });
  return scores;
}

}  // namespace cnnbench
