#pragma once

#include "results/compare/pairs.hpp"
#include "results/score/benchmarks.hpp"
#include "results/score/weights.hpp"

// One figure for each system, against a base (docs/score.md).
namespace cnnbench {

/// The score over what it takes to reach it.
struct Efficiency {
  double value;
  std::string basis;  ///< what the watts or the costs are
};

struct Score {
  struct Part {
    Pair pair;
    double weight;  ///< as a share of all
  };

  std::string system;
  std::optional<Estimate> value{};  ///< only if it has done all of the base's work
  std::vector<Part> parts{};
  std::vector<std::string> missing{};  ///< a sentence for each cell that is absent or has no rate
  std::vector<std::string> notes{};
  bool weak = false;  ///< some of its cells, or the base's, are single runs
  std::optional<Efficiency> per_watt{};
  std::optional<Efficiency> per_cost{};
};

double read_price(const std::string& text);

/// The first entrant is the base. It comes first, and the others follow from the highest score.
/// `prices` are by the entrants' names.
std::vector<Score> score_systems(const std::vector<Entrant>& entrants, const Weights& weights,
                                 const std::map<std::string, double>& prices);

}  // namespace cnnbench
