#include "results/score/benchmarks.hpp"

#include <map>

namespace cnnbench {

std::vector<Benchmark> find_benchmarks(const std::vector<Entrant>& entrants) {
  std::vector<Benchmark> benchmarks;
  std::map<std::string, std::vector<std::size_t>> by_model;
  for (std::size_t entrant = 0; entrant < entrants.size(); ++entrant) {
    // Cells that ran say most about their work, so they found the benchmarks.
    std::vector<const Result*> cells = entrants[entrant].cells;
    std::ranges::stable_partition(cells, &Result::ok);
    for (const Result* cell : cells) {
      if (cell->is_probe()) continue;
      const Work work(*cell, kFreeToDiffer);
      std::vector<std::size_t>& like = by_model[cell->model];
      auto own = std::ranges::find_if(like, [&](std::size_t i) {
        const Result& first = *benchmarks[i].first;
        return !benchmarks[i].work.difference(work) &&
               (!cell->ok() || !first.ok() || cell->unit == first.unit) &&
               (!cell->lost || cell->swept == first.swept);
      });
      if (own == like.end()) {
        own = like.insert(own, benchmarks.size());
        benchmarks.push_back(
            {cell, work, std::vector<std::vector<const Result*>>(entrants.size())});
      }
      benchmarks[*own].work.complete(work);
      benchmarks[*own].cells[entrant].push_back(cell);
    }
  }
  for (Benchmark& benchmark : benchmarks) {
    for (auto& cells : benchmark.cells) {
      std::ranges::stable_sort(cells, std::greater{},
                               [](const Result* cell) { return cell->ok() ? *cell->rate : 0; });
    }
  }
  return benchmarks;
}

}  // namespace cnnbench
