#include "run/slurm/formats.hpp"

#include <random>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace cnnbench::slurm {
namespace {

void expand_brackets(const std::string& pattern, std::vector<std::string>& names) {
  constexpr std::size_t kMostHosts = 1 << 20;
  const std::size_t open = pattern.find('[');
  if (open == std::string::npos) return names.push_back(pattern);
  const std::size_t close = pattern.find(']', open);
  for (const std::string& range : split(pattern.substr(open + 1, close - open - 1), ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_integer(ends.front());
    const auto last = parse_integer(ends.back());
    for (std::int64_t number = first.value_or(0); !last || number <= *last; ++number) {
      if (!first || !last || close == std::string::npos || names.size() > kMostHosts)
        throw Error("{} is not a list of nodes", quote(pattern));
      expand_brackets(fmt::format("{}{:0{}}{}", pattern.substr(0, open), number, ends[0].size(),
                                  pattern.substr(close + 1)),
                      names);
    }
  }
}

}  // namespace

std::vector<std::string> expand_hosts(const std::string& list) {
  std::vector<std::string> names;
  std::string pattern;
  bool in_brackets = false;
  for (const char c : list + ",") {
    in_brackets = c == '[' || (in_brackets && c != ']');
    if (c != ',' || in_brackets) {
      pattern += c;
    } else if (!pattern.empty()) {
      expand_brackets(std::exchange(pattern, ""), names);
    }
  }
  if (in_brackets) throw Error("{} is not a list of nodes", quote(list));
  return names;
}

std::optional<double> read_elapsed(const std::string& text) {
  const auto parts = split(text, '-');
  const auto days = parts.size() > 1 ? parse_integer(parts[0]) : 0;
  const auto seconds = clock_seconds(parts.back());
  if (!days || !seconds) return {};
  return 86400 * static_cast<double>(*days) + *seconds;
}

std::string fresh_separator() { return fmt::format("|{:08x}|", std::random_device()()); }

std::vector<std::vector<std::string>> read_listing(const std::vector<std::string>& lines,
                                                   const std::string& separator,
                                                   std::size_t fields) {
  const std::string text = join(lines, "\n");
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> row;
  for (std::size_t at = 0, end = 0; (end = text.find(separator, at)) != std::string::npos;
       at = end + separator.size()) {
    row.push_back(text.substr(at, end - at));
    if (row.size() < fields) continue;
    row[0] = split(row[0], '\n').back();  // after any warning or heading
    rows.push_back(std::exchange(row, {}));
  }
  if (!row.empty()) throw Error("Slurm's listing ends within a row, at {}", quote(row.back()));
  return rows;
}

}  // namespace cnnbench::slurm
