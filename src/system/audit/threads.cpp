#include "system/audit/threads.hpp"

#include "base/text.hpp"
#include "system/placement.hpp"

namespace cnnbench::audit {
namespace {

/// What follows the colon on the line with this key.
std::string value_of(const std::string& text, std::string_view key) {
  const std::size_t line = text.rfind(key);
  const std::size_t colon = line == std::string::npos ? line : text.find(':', line);
  if (colon == std::string::npos) return "";
  return std::string(
      trim(std::string_view(text).substr(colon + 1, text.find('\n', colon) - colon - 1)));
}

}  // namespace

std::vector<int> read_mask(const fs::path& folder) {
  return parse_cpus(value_of(system_text(folder / "status"), "Cpus_allowed_list"));
}

void ThreadTable::read_thread(const fs::path& folder, Entry& entry, Change& change) const {
  const auto read = [&](const char* name) { return system_text(folder / name); };
  const auto times = split(read("schedstat"), ' ');
  const bool precise = times.size() >= 2;
  Counters now = entry.last;
  if (precise)
    now = {parse_number(times[0]).value_or(0) / 1e9, parse_number(times[1]).value_or(0) / 1e9,
           now.migrations};
  // One file is enough for a thread that has hardly run, as most have. Its time is counted later.
  const double active = now.run + now.wait - entry.last.run - entry.last.wait;
  if (precise && active >= 0 && active < 0.005 && !entry.use.mask.empty()) return;
  const auto stat = parse_stat(read("stat"));
  if (!stat) return;
  if (!precise) now.run = stat->cpu_seconds;
  entry.use.name = stat->name;
  entry.on_disk = stat->state == 'D';
  if (entry.use.mask.empty() || now.run - entry.last.run > 0.01) {
    if (auto mask = read_mask(folder); !mask.empty()) entry.use.mask = std::move(mask);
    now.migrations =
        parse_number(value_of(read("sched"), "se.nr_migrations")).value_or(now.migrations);
  }
  const Counters before = std::exchange(entry.last, now);
  if (first_ || now.run < before.run) return;
  entry.use.cpu_seconds += now.run - before.run;
  entry.use.wait_seconds += now.wait - before.wait;
  entry.use.migrations += now.migrations - before.migrations;
  change.seconds_by_cpu[stat->cpu] += now.run - before.run;
  change.seconds_by_process[entry.use.process] += now.run - before.run;
  change.wait_seconds += now.wait - before.wait;
}

ThreadTable::Change ThreadTable::sample(const std::vector<pid_t>& processes) {
  constexpr std::size_t kMostEnded = 1000;
  Change change;
  std::map<pid_t, Entry> living;
  for (const pid_t process : processes) {
    const fs::path tasks = proc_ / std::to_string(process) / "task";
    for (const pid_t id : list_ids(tasks)) {
      auto known = living_.extract(id);
      Entry& entry = living[id] = known ? std::move(known.mapped()) : Entry{{process, id}, {}};
      read_thread(tasks / std::to_string(id), entry, change);
      change.on_disk = change.on_disk || entry.on_disk;
    }
  }
  for (auto& entry : living_) ended_.push_back(std::move(entry.second.use));
  if (ended_.size() > kMostEnded) {
    std::ranges::sort(ended_, std::greater{}, &ThreadUse::cpu_seconds);
    ended_.resize(kMostEnded);
  }
  living_ = std::move(living);
  first_ = false;
  return change;
}

std::vector<ThreadUse> ThreadTable::threads() const {
  std::vector<ThreadUse> all = ended_;
  for (const auto& entry : living_) all.push_back(entry.second.use);
  std::ranges::stable_sort(all, std::greater{}, &ThreadUse::cpu_seconds);
  return all;
}

}  // namespace cnnbench::audit
