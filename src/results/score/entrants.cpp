#include "results/score/entrants.hpp"

#include <set>

#include "base/fold.hpp"
#include "results/compare/pairs.hpp"
#include "results/folder/results.hpp"

namespace cnnbench {

Entrants::Entrants(const fs::path& base, const std::string& base_system,
                   const std::vector<fs::path>& others,
                   const std::function<bool(const Result&)>& is_wanted) {
  const std::vector<fs::path> base_folders = find_result_folders({base});
  for (const fs::path& folder : base_folders) {
    for (Entrant& entrant : read(folder, is_wanted)) add(std::move(entrant), folder);
  }
  const std::vector<std::string> names = each(entrants_, &Entrant::name);
  if (base_system.empty() && names.size() > 1)
    throw InputError("{} holds {}; name the base with --base-system", base.string(),
                     join(names, ", "));
  if (!base_system.empty()) {
    const auto chosen =
        entrants_.begin() + static_cast<std::ptrdiff_t>(find_name("system", base_system, names));
    std::rotate(entrants_.begin(), chosen, chosen + 1);
  }
  std::vector<fs::path> folders = others;
  folders.insert(folders.begin(), base);
  folders = find_result_folders(folders);
  is_base_closed_ = true;
  for (const fs::path& folder : std::span(folders).subspan(base_folders.size())) {
    for (Entrant& entrant : read(folder, is_wanted)) add(std::move(entrant), folder);
  }
}

/// A system whose every cell is unwanted is there too, so that it is seen to lack them.
std::vector<Entrant> Entrants::read(const fs::path& folder,
                                    const std::function<bool(const Result&)>& is_wanted) {
  std::vector<Entrant> systems;
  const std::vector<Result>& results = results_.emplace_back(pool_runs(require_results(folder)));
  const auto named =
      std::ranges::find_if(results, [](const Result& own) { return !own.lost.has_value(); });
  for (const Result& result : results) {
    std::string name = result.lost.has_value() && result.system.empty() && named != results.end()
                           ? named->system
                           : result.system;
    if (name.empty()) name = folder.string();
    auto own = std::ranges::find(systems, name, &Entrant::name);
    if (own == systems.end()) own = systems.insert(own, {name});
    if (is_wanted(result)) own->cells.push_back(&result);
  }
  return systems;
}

/// Folders of one system are joined, unless they have the same cells, as before and after an
/// upgrade, or one is the base.
void Entrants::add(Entrant entrant, const fs::path& folder) {
  const auto namesake = std::ranges::find(entrants_, entrant.name, &Entrant::name);
  if (namesake == entrants_.end()) return entrants_.push_back(std::move(entrant));
  std::set<std::string> known;
  for (const Result* cell : namesake->cells) known.insert(identity(*cell, Likeness::kSameCell));
  const bool overlaps = std::ranges::any_of(entrant.cells, [&](const Result* cell) {
    return known.contains(identity(*cell, Likeness::kSameCell));
  });
  if (overlaps || (is_base_closed_ && namesake == entrants_.begin())) {
    entrant.name += fmt::format(" ({})", folder.string());
    return entrants_.push_back(std::move(entrant));
  }
  std::ranges::copy(entrant.cells, std::back_inserter(namesake->cells));
}

}  // namespace cnnbench
