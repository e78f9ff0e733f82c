#include "base/spelling.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.hpp"

namespace cnnbench {
namespace {

/// A wrong, missing or extra letter is one slip, and so are two letters that have changed places.
std::size_t count_slips(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({above[j] + (a[i] == b[j] ? 0 : 1), row[j] + 1, above[j + 1] + 1});
      if (i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j])
        row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> near_miss(std::string_view wrong,
                                     const std::vector<std::string>& valid) {
  constexpr std::size_t kLongest = 100;
  const std::string folded = fold_name(wrong.substr(0, kLongest));
  // Two slips turn any short word into another.
  const std::size_t most = folded.size() < 8 ? 1 : 2;
  std::optional<std::string> nearest;
  std::size_t least = most + 1;
  for (const std::string& name : valid) {
    const std::string candidate = fold_name(name);
    const bool abbreviates = folded.size() >= 3 && 2 * folded.size() >= candidate.size() &&
                             candidate.starts_with(folded);
    const std::size_t slips = std::min(count_slips(folded, candidate), abbreviates ? most : least);
    if (slips < least) {
      least = slips;
      nearest = name;
    }
  }
  return nearest;
}

}  // namespace cnnbench
