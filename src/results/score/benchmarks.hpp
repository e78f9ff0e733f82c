#pragma once

#include "schema/work.hpp"

namespace cnnbench {

/// A system's results, which it points to.
struct Entrant {
  std::string name;
  std::vector<const Result*> cells{};
};

/// One piece of work, which any system may do with any devices and software.
struct Benchmark {
  const Result* first;
  Work work;
  /// For each entrant, its cells of this work: those that are `ok` first, from the fastest.
  std::vector<std::vector<const Result*>> cells{};

  /// Null if none is `ok`.
  const Result* fastest(std::size_t entrant) const {
    return !cells[entrant].empty() && cells[entrant][0]->ok() ? cells[entrant][0] : nullptr;
  }
};

/// What may differ between systems that do the same work, such as the seed or the kernels.
constexpr unsigned kFreeToDiffer = kUnmarked;

/// Those of the first entrant come first. Probes are left out, since machines differ in their
/// parts.
std::vector<Benchmark> find_benchmarks(const std::vector<Entrant>& entrants);

}  // namespace cnnbench
