#include "results/page/content.hpp"

#include <deque>
#include <set>

#include "base/dates.hpp"
#include "base/secrets.hpp"
#include "results/folder/merge.hpp"
#include "results/folder/results.hpp"
#include "results/history/changes.hpp"
#include "results/import/import.hpp"

namespace cnnbench::page {
namespace {

struct Outline {
  Result result;
  const fs::path* folder;
  std::size_t series;
};

std::string day_of(const Result& result) { return result.date.substr(0, 10); }

class SystemList {
 public:
  System& of(const Result& result) {
    const std::string name = result.system.empty() ? "Unnamed system" : result.system;
    if (index_.emplace(name, all_.size()).second) all_.push_back({name});
    return all_[index_[name]];
  }

  std::vector<System> take() {
    for (System& system : all_) arrange(system.results);
    return std::move(all_);
  }

 private:
  std::vector<System> all_;
  std::map<std::string, std::size_t> index_;
};

/// The tables show each cell's results of the last day on which it was `ok`.
void add_cell(std::vector<Outline*> runs, System& system) {
  const auto rank = [](const Outline* run) {
    return std::pair{run->result.ok(), day_of(run->result)};
  };
  const std::string shown = day_of(std::ranges::max(runs, {}, rank)->result);
  std::ranges::stable_sort(runs, {}, [](const Outline* run) { return run->result.date; });
  for (Outline* run : runs) {
    Result& result = run->result;
    const bool is_shown = day_of(result) == shown || result.date.empty();
    if (is_shown && !result.imported.has_value() && !result.lost.has_value()) {
      Result whole = read_result(*run->folder, result.cell);
      result.runs = std::move(whole.runs);
      result.preflight = std::move(whole.preflight);
    }
    (is_shown ? system.results : system.other_days).push_back(std::move(result));
  }
}

/// The runs of each cell, each once. Results from different nodes are different cells, except in a
/// series of many days, whose job takes whichever node is free.
std::vector<std::vector<Outline*>> group_cells(std::deque<Outline>& outlines) {
  constexpr std::size_t kMostDaysOfOneSurvey = 7;
  std::map<std::size_t, std::set<std::string>> days;
  for (const Outline& own : outlines) days[own.series].insert(day_of(own.result));
  std::vector<std::vector<Outline*>> cells;
  std::map<std::string, std::size_t> index;
  for (Outline& own : outlines) {
    Result& result = own.result;
    const std::string cell = (days[own.series].size() > kMostDaysOfOneSurvey
                                  ? fmt::format("{} {}", own.series, result.device_name)
                                  : identity(result, Likeness::kSameHardware)) +
                             (result.lost ? result.reason : "");
    if (index.emplace(cell, cells.size()).second) cells.emplace_back();
    std::vector<Outline*>& runs = cells[index[cell]];
    result.swept.remove("run");
    if (std::ranges::none_of(
            runs, [&](const Outline* other) { return is_same_run(other->result, result); }))
      runs.push_back(&own);
  }
  return cells;
}

/// Many nodes on one day are no history.
bool is_history(const history::Series& series) {
  std::set<std::string> days;
  std::set<std::string> hosts;
  std::size_t rates = 0;
  for (const history::Point& point : series.points) {
    if (!point.ok() || !days_since_1970(point.date.substr(0, 10))) continue;
    days.insert(point.date.substr(0, 10));
    hosts.insert(point.host);
    ++rates;
  }
  return days.size() > 1 || (hosts.size() == 1 && rates > 3);
}

/// A value may stand far from its name, behind an anchor or on lines of its own.
void learn_secrets(const Yaml& yaml, Secrets& secrets) {
  for (std::size_t i = 0; i < yaml.keys.size(); ++i)
    secrets.learn(yaml.keys[i].text, yaml.items[i].text);
  for (const Yaml& item : yaml.items) learn_secrets(item, secrets);
}

}  // namespace

std::vector<System> read_systems(const std::vector<fs::path>& folders) {
  history::Collector collector;
  std::deque<Outline> outlines;
  for (const fs::path& folder : folders) {
    std::vector<Result> results = read_outlines(folder, IfDamaged::kRefuse);
    const std::vector<std::size_t> series = collector.add(folder, results);
    for (std::size_t i = 0; i < results.size(); ++i)
      outlines.push_back({std::move(results[i]), &folder, series[i]});
  }
  SystemList systems;
  for (const std::vector<Outline*>& runs : group_cells(outlines))
    add_cell(runs, systems.of(runs[0]->result));
  for (history::Series& series : collector.take()) {
    if (!is_history(series)) continue;
    history::find_changes(series);
    systems.of(series.latest).histories.push_back(std::move(series));
  }
  return systems.take();
}

std::vector<System> read_published(const std::vector<fs::path>& files) {
  SystemList systems;
  for (const fs::path& file : files) {
    for (Result& result : import_results({file}, {}).results) {
      result.system =
          (result.system.empty() ? file.stem().string() : result.system) + " (reference)";
      systems.of(result).results.push_back(std::move(result));
    }
  }
  return systems.take();
}

std::vector<Listing> read_scripts(const std::vector<fs::path>& folders) {
  std::vector<Listing> scripts;
  std::set<std::string> seen;
  Secrets secrets;
  for (const fs::path& folder : folders) {
    if (const fs::path matrix = folder / "matrix.yaml"; fs::exists(matrix))
      learn_secrets(parse_yaml(read_file(matrix), matrix.string()), secrets);
    for (const auto& [file, title] :
         {std::pair{"job.slurm", "Job script"}, {"matrix.yaml", "Matrix"}}) {
      const auto text = read_system_file(folder / file);
      if (text && seen.insert(*text).second) scripts.push_back({title, *text});
    }
  }
  for (const Listing& script : scripts) secrets.learn_from_text(script.text);
  for (Listing& script : scripts) script.text = secrets.hide(script.text);
  return scripts;
}

}  // namespace cnnbench::page
