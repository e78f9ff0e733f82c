#include "results/folder/tables.hpp"
#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

constexpr std::size_t kMostPoints = 500;

void add_burn_ins(const System& system, Document& page) {
  struct Reading {
    std::function<std::optional<double>(const BurnInSample&)> of;
    std::string title;
    std::string unit{};  ///< of the results that it is for; empty for all
  };
  std::vector<Reading> readings = each(units_of(system.results), [](const std::string& unit) {
    return Reading{&BurnInSample::speed, capitalised(unit_in_words(unit)), unit};
  });
  readings.insert(
      readings.end(),
      {{&Sensors::celsius, "Degrees Celsius"}, {&Sensors::mhz, "MHz"}, {&Sensors::watts, "Watts"}});
  for (const auto& [reading, title, unit] : readings) {
    Lines lines{"Minutes", title};
    for (const Result& result : system.results) {
      if (!result.ok() || result.runs.empty() || !result.runs.back().burn_in) continue;
      if (!unit.empty() && result.unit != unit) continue;
      const auto& laps = result.runs.back().burn_in->timeline;
      Line line{full_name(result)};
      for (std::size_t i = 0; i < laps.size(); i += 1 + laps.size() / kMostPoints) {
        if (const auto value = reading(laps[i]))
          line.points.emplace_back(laps[i].seconds / 60, *value);
      }
      if (line.points.size() > 1) lines.lines.push_back(line);
    }
    if (!lines.lines.empty()) page.add(line_chart(title + " during burn-in", lines));
  }
}

void add_accuracies(const System& system, Document& page) {
  Lines lines{"Seconds of training", "Accuracy in percent"};
  for (const Result& result : system.results) {
    if (result.runs.empty() || result.runs.back().evaluations.size() < 2) continue;
    Line& line = lines.lines.emplace_back(Line{full_name(result)});
    for (const Evaluation& evaluation : result.runs.back().evaluations)
      line.points.emplace_back(evaluation.seconds, 100 * evaluation.accuracy);
  }
  if (!lines.lines.empty()) page.add(line_chart("Accuracy on the validation split", lines));
}

}  // namespace

void add_timelines(const System& system, Document& page) {
  add_burn_ins(system, page);
  add_accuracies(system, page);
}

/// These are of the result that was timed for longest.
void add_step_details(const System& system, Document& page) {
  const Result& longest = *std::ranges::max_element(system.results, {}, [](const Result& r) {
    return r.ok() && !r.runs.empty()
               ? r.time_seconds.value_or(0) * (r.runs[0].seconds_by_kind.empty() ? 1e-6 : 1)
               : 0;
  });
  if (!longest.ok() || longest.runs.empty()) return;
  const Run& run = longest.runs[0];
  page.add_group(Fold{"Where the time goes in " + full_name(longest)}, [&] {
    Bars kinds{"Milliseconds in a step"};
    for (const auto& [kind, seconds] : run.seconds_by_kind)
      kinds.groups.push_back({words_for(kind), {Bar{1e3 * seconds}}});
    std::ranges::sort(kinds.groups, std::greater{},
                      [](const Bars::Group& group) { return group.bars[0]->value; });
    kinds.groups.resize(std::min<std::size_t>(kinds.groups.size(), 10));
    if (!kinds.groups.empty()) page.add(bar_chart("The operations that take longest", kinds));
    const std::vector<double>& steps = run.step_seconds;
    Line line{full_name(longest)};
    for (std::size_t i = 0; i < steps.size(); i += 1 + steps.size() / kMostPoints)
      line.points.emplace_back(i + 1, steps[i]);
    if (steps.size() > 1 && !run.burn_in)
      page.add(
          line_chart("The time of each step", {"Step", "Seconds", {line}, Axis::Kind::kCounts}));
    const auto loads = each(run.audit.value_or(AuditSummary()).load_by_cpu, [](const auto& load) {
      return std::pair{std::to_string(load.first), load.second};
    });
    if (!loads.empty()) page.add(heat_map("How busy each CPU was, in percent", loads));
  });
}

}  // namespace cnnbench::page
