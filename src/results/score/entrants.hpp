#pragma once

#include <deque>

#include "base/files.hpp"
#include "results/score/benchmarks.hpp"

namespace cnnbench {

/// The systems in some folders, with the base first.
class Entrants {
 public:
  /// `base_system` may be empty if the base's folder has only one. `is_wanted` picks the cells.
  Entrants(const fs::path& base, const std::string& base_system,
           const std::vector<fs::path>& others,
           const std::function<bool(const Result&)>& is_wanted);

  const std::vector<Entrant>& all() const { return entrants_; }

 private:
  std::vector<Entrant> read(const fs::path& folder,
                            const std::function<bool(const Result&)>& is_wanted);
  void add(Entrant entrant, const fs::path& folder);

  std::deque<std::vector<Result>> results_;
  std::vector<Entrant> entrants_;
  bool is_base_closed_ = false;
};

}  // namespace cnnbench
