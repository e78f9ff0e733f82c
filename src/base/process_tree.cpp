#include "base/process_tree.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace cnnbench {

std::optional<ProcessStat> parse_stat(std::string_view text) {
  // The name in parentheses may hold anything, even parentheses and newlines.
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(") ");
  if (close == std::string::npos || open > close) return std::nullopt;
  const auto fields = split(text.substr(close + 2), ' ');
  if (fields.size() < 37 || fields[0].empty()) return std::nullopt;
  const auto field = [&](int number) { return parse_integer(fields[number - 3]).value_or(0); };
  static const auto kTicks = static_cast<double>(::sysconf(_SC_CLK_TCK));
  return ProcessStat{
      .id = static_cast<pid_t>(parse_integer(trim(text.substr(0, open))).value_or(0)),
      .name = std::string(text.substr(open + 1, close - open - 1)),
      .state = fields[0][0],
      .parent = static_cast<pid_t>(field(4)),
      .cpu_seconds = static_cast<double>(field(14) + field(15)) / kTicks,
      .reaped_seconds = static_cast<double>(field(16) + field(17)) / kTicks,
      .birth = field(22),
      .resident_bytes = static_cast<double>(field(24)) * ::getpagesize(),
      .cpu = static_cast<int>(field(39))};
}

std::optional<ProcessStat> read_stat(pid_t pid) {
  return parse_stat(system_text("/proc/" + std::to_string(pid) + "/stat"));
}

std::vector<pid_t> list_ids(const fs::path& folder) {
  std::vector<pid_t> ids;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const auto id = parse_integer(entry->path().filename().native()))
      ids.push_back(static_cast<pid_t>(*id));
  }
  std::ranges::sort(ids);
  return ids;
}

ProcessTree::ProcessTree(const std::vector<pid_t>& roots, fs::path proc)
    : proc_(std::move(proc)), members_(roots) {}

std::vector<ProcessStat> ProcessTree::read() {
  std::map<pid_t, ProcessStat> candidates;
  std::vector<pid_t> strangers;
  for (const pid_t id : list_ids(proc_)) {
    if (std::ranges::binary_search(strangers_, id)) {
      strangers.push_back(id);
    } else if (auto stat = parse_stat(system_text(proc_ / std::to_string(id) / "stat"))) {
      candidates.emplace(id, std::move(*stat));
    }
  }
  std::vector<ProcessStat> found;
  for (const pid_t id : members_) {
    if (auto member = candidates.extract(id)) found.push_back(std::move(member.mapped()));
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (auto other = candidates.begin(); other != candidates.end();) {
      const bool child = other->second.parent == found[i].id;
      if (child) found.push_back(std::move(other->second));
      other = child ? candidates.erase(other) : std::next(other);
    }
  }
  for (const auto& entry : candidates) strangers.push_back(entry.first);
  std::ranges::sort(strangers);
  strangers_ = std::move(strangers);
  members_.clear();
  for (const ProcessStat& member : found) members_.push_back(member.id);
  return found;
}

}  // namespace cnnbench
