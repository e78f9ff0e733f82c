#include "results/logs/launcher_lines.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cnnbench::launcher_lines {

std::optional<std::int64_t> rank_label(std::string_view line) {
  // A time may stand before this kind.
  if (const std::size_t end = line.find("]<std"); end != std::string::npos) {
    const std::string_view before = line.substr(0, end);
    return parse_integer(before.substr(before.find_last_of("[,") + 1));
  }
  if (line.starts_with('[')) return parse_integer(line.substr(1, line.find("] ") - 1));
  return parse_integer(line.substr(0, line.find(": ")));
}

bool is_launch(std::string_view line) {
  // A launcher's advice names it too, but with no script.
  if (line.find(".py") == std::string::npos && !trim(line).ends_with('\\')) return false;
  return std::ranges::any_of(
      std::initializer_list<const char*>{"mpirun ", "mpiexec ", "horovodrun ", "srun "},
      [&](const char* launcher) { return line.find(launcher) != std::string::npos; });
}

}  // namespace cnnbench::launcher_lines
