#include <set>
#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

/// Each system's fastest result, with the system's position. An empty `device` is any.
using Contenders = std::vector<std::pair<std::size_t, const Result*>>;

Contenders contenders_of(const Benchmark& benchmark, const std::string& device) {
  Contenders found;
  for (std::size_t system = 0; system < benchmark.cells.size(); ++system) {
    const auto& cells = benchmark.cells[system];
    const auto best = std::ranges::find_if(cells, [&](const Result* cell) {
      return cell->ok() && (device.empty() || cell->device == device);
    });
    if (best != cells.end()) found.emplace_back(system, *best);
  }
  return found;
}

/// GPUs meet GPUs and CPUs meet CPUs. Only a system that would be left out so meets the other kind.
Contenders contest_on(const Benchmark& benchmark, const std::string& device) {
  Contenders found = contenders_of(benchmark, device);
  if (found.size() < 2) return {};
  if (!device.empty()) return found;
  std::set<std::size_t> met;
  for (const char* kind : {"gpu", "cpu"}) {
    for (const auto& own : contest_on(benchmark, kind)) met.insert(own.first);
  }
  return met.size() < found.size() ? found : Contenders();
}

Table::Field share_of_one_device(const Result& result) {
  if (!(result.device_count > 0)) return {"-"};
  return {short_figure(*result.rate / static_cast<double>(*result.device_count)),
          result.device == "gpu" ? "a GPU" : "a core"};
}

void add_contest(const Systems& systems, const std::vector<Benchmark>& benchmarks,
                 const std::string& device, Document& page) {
  const std::string where = device.empty() ? "at their fastest" : "on " + words_for(device) + "s";
  Table table =
      make_table("The systems' best rates " + where + ", with 95% intervals",
                 {"Benchmark", "System", "Unit"}, {"Rate", "Each device", "Ratio to the first"});
  Bars bars{"Times as fast as the first", {}, {}, 1};
  std::map<std::string, int> uses;
  for (const Benchmark& benchmark : benchmarks) {
    const Contenders contenders = contest_on(benchmark, device);
    if (contenders.empty()) continue;
    const Result& base = *contenders[0].second;
    std::string name = benchmark_name(base);
    if (++uses[name] > 1)
      name += fmt::format(", batch {} in {}", base.batch_size.value_or(0), base.precision);
    for (const auto& [system, cell] : contenders) {
      const Estimate ratio = shown_ratio(base, *cell);
      table.body.push_back({{name},
                            {systems[system].name, setup_name(*cell)},
                            {unit_in_words(cell->unit)},
                            rate_field(*cell),
                            share_of_one_device(*cell),
                            ratio_field(ratio)});
      if (system <= kMostSeries) bars.set(name, systems[system].name, bar_of(ratio));
    }
  }
  if (!bars.groups.empty()) page.add(bar_chart("The systems " + where, bars));
  page.add(table);
}

}  // namespace

void add_side_by_side(const Systems& systems, Document& page) {
  if (systems.size() < 2) return;
  const std::vector<Benchmark> benchmarks = find_benchmarks(each(systems, entrant_of));
  for (const char* device : {"gpu", "cpu", ""}) add_contest(systems, benchmarks, device, page);
  std::map<std::string, std::set<std::size_t>> systems_with;
  std::set<std::string> alone;
  for (const Benchmark& benchmark : benchmarks) {
    const Contenders contenders = contenders_of(benchmark, "");
    for (const auto& [system, cell] : contenders) systems_with[cell->model].insert(system);
    if (contenders.size() == 1) alone.insert(benchmark.first->model);
  }
  std::erase_if(alone, [&](const std::string& model) { return systems_with[model].size() < 2; });
  if (alone.empty()) return;
  page.add(
      Paragraph{fmt::format("Some results of {} are not compared, since the systems ran them with "
                            "different settings, such as the batch size or the precision.",
                            listed({alone.begin(), alone.end()})),
                Paragraph::Kind::kNote});
}

}  // namespace cnnbench::page
