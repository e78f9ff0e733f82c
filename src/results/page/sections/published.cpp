
#include "results/page/sections/sections.hpp"

#include <set>

namespace cnnbench::page {
namespace {

std::string without_suffix(const std::string& name) {
  return name.substr(0, name.rfind(" (reference)"));
}

bool has_several_toolchains(const System& system) {
  return distinct(system.results, &Result::toolchain).size() > 1;
}

Bars::Group group_of(const System& system, const Result& cell, const std::string& setup,
                     std::size_t colour) {
  return {fmt::format("{}, {}{}", without_suffix(system.name), setup,
                      cell.precision.empty() ? "" : ", " + cell.precision),
          {bar_of(cell)},
          colour};
}

/// Nothing unless both have the model.
std::optional<Chart> chart_beside(const std::string& model, const Systems& published,
                                  const Systems& own) {
  Bars bars{"", {"measured here", "published"}};
  std::set<std::string> devices{""};  // CPUs would be lost in a chart of GPUs
  for (const System& system : own) {
    const Result* best = nullptr;
    for (const Result& cell : system.results) {
      if (cell.ok() && cell.model == model && cell.mode == "training" &&
          (best == nullptr || cell.rate > best->rate))
        best = &cell;
    }
    if (best == nullptr || bars.groups.size() == kMostSystemsInDetail) continue;
    devices.insert(best->device);
    bars.groups.push_back(group_of(system, *best, setup_name(*best), 0));
  }
  const std::size_t measured = bars.groups.size();
  for (const System& system : published) {
    const bool names_software = has_several_toolchains(system);
    for (const Result& cell : system.results) {
      if (!cell.ok() || cell.model != model || !devices.contains(cell.device)) continue;
      bars.axis = capitalised(unit_in_words(cell.unit)) + ", more is better";
      bars.groups.push_back(
          group_of(system, cell, names_software ? setup_name(cell) : cell.label, 1));
    }
  }
  if (measured == 0 || bars.groups.size() == measured) return std::nullopt;
  return bar_chart(model + ", here and in published figures", bars);
}

}  // namespace

void add_published(const Systems& published, const Systems& own, Document& page) {
  if (published.empty()) return;
  page.add(
      Paragraph{"Other people measured these, by their own methods and with their own settings. "
                "They show the scale of things, and are no ranking."});
  Table table = make_table("Published figures", {"Benchmark", "System", "Settings", "Unit"},
                           {"Rate", "Source"});
  std::vector<std::string> sources;
  std::vector<std::string> findings;
  for (const System& system : published) {
    if (has_several_toolchains(system))
      std::ranges::move(findings_of(system), std::back_inserter(findings));
    for (const Result& result : system.results) {
      const std::size_t source = std::ranges::find(sources, source_of(result)) - sources.begin();
      if (source == sources.size()) sources.push_back(source_of(result));
      table.body.push_back(
          {{benchmark_name(result)},
           {without_suffix(system.name), setup_name(result)},
           {result.precision +
            (result.batch_size ? fmt::format(" batch {}", *result.batch_size) : "")},
           {unit_in_words(result.unit)},
           rate_field(result),
           {std::to_string(source + 1)}});
    }
  }
  page.add(List{findings});
  std::vector<std::string> models =
      each(table.body, [](const Table::Row& row) { return row[0].text; });
  models.insert(models.begin(), "resnet50");
  for (const std::string& model : models) {
    const auto chart = chart_beside(model, published, own);
    if (!chart) continue;
    page.add(*chart);
    break;
  }
  page.add_group(Fold{fmt::format("All {} published figures", table.body.size())},
                 [&] { page.add(table); });
  for (std::size_t i = 0; i < sources.size(); ++i)
    page.add(
        Paragraph{fmt::format("Source {}: {}", i + 1, sources[i]), Paragraph::Kind::kNote, true});
}

}  // namespace cnnbench::page
