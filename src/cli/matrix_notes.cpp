#include "cli/matrix_notes.hpp"

#include <set>

#include "base/fold.hpp"
#include "base/variables.hpp"
#include "results/compare/pairs.hpp"

namespace cnnbench {

std::string repeats_note(const std::vector<Cell>& cells) {
  std::optional<int> fewest;
  for (std::size_t i = 1; i < cells.size(); ++i) {
    if (differ_only_by_toolchain(cells[i - 1], cells[i]) &&
        cells[i - 1].toolchain.position != cells[i].toolchain.position)
      lower_to(fewest, cells[i].repeats);
  }
  if (!fewest || *fewest > 2) return "";
  // Two repeats give an interval that is seven times as wide as that of five.
  return fmt::format(
      "With `repeats: {0}`, {1}.\nSet `repeats: {2}` in the matrix, or add --set repeats={2}\n",
      *fewest,
      *fewest == 1 ? "comparing the toolchains gives no verdict, which takes at least 2"
                   : "only a wide gap between the toolchains gets a verdict",
      kAdvisedRepeats);
}

std::string module_tree_notes(const std::vector<Cell>& cells) {
  std::set<std::string> trees;
  for (const Cell& cell : cells)
    trees.insert(cell.toolchain.modulepath.begin(), cell.toolchain.modulepath.end());
  std::string notes;
  for (const std::string& tree : trees) {
    try {
      std::error_code unreadable;
      if (!fs::is_directory(expand_path(tree), unreadable))
        notes += fmt::format(
            "The modulepath {} is not a folder here, and its toolchains will need it\n", tree);
    } catch (const InputError& error) {
      notes += fmt::format("The modulepath {}\n", error.what());
    }
  }
  return notes;
}

}  // namespace cnnbench
