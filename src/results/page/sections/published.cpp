
#include "results/page/sections/sections.hpp"

#include <set>

namespace cnnbench::page {
namespace {

std::string without_suffix(const std::string& name) {
  return name.substr(0, name.rfind(" (reference)"));
}

/// Nothing unless both have the model.
std::optional<Chart> chart_beside(const std::string& model, const Systems& published,
                                  const Systems& own) {
  Bars bars{"", {"measured here", "published"}};
  std::set<std::string> devices{""};  // CPUs would be lost in a chart of GPUs
  for (const Systems* systems : {&own, &published}) {
    const std::size_t before = bars.groups.size();
    for (const System& system : *systems) {
      std::vector<const Result*> cells = entrant_of(system).cells;
      std::erase_if(cells, [&](const Result* cell) {
        return !cell->ok() || cell->model != model ||
               (systems == &own ? cell->mode != "training" : !devices.contains(cell->device));
      });
      if (cells.empty() || (systems == &own && bars.groups.size() == kMostSystemsInDetail))
        continue;
      if (systems == &own) cells = {std::ranges::max(cells, {}, &Result::rate)};
      for (const Result* cell : cells) {
        devices.insert(cell->device);
        bars.axis = capitalised(unit_in_words(cell->unit)) + ", more is better";
        const bool names_software =
            systems == &own || distinct(system.results, &Result::toolchain).size() > 1;
        const std::string name = fmt::format("{}, {}{}", without_suffix(system.name),
                                             names_software ? setup_name(*cell) : cell->label,
                                             cell->precision.empty() ? "" : ", " + cell->precision);
        bars.groups.push_back({name, {bar_of(*cell)}, systems == &own ? 0U : 1U});
      }
    }
    if (bars.groups.size() == before) return std::nullopt;
  }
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
    for (const std::string& finding : findings_of(system)) {
      if (distinct(system.results, &Result::toolchain).size() > 1) findings.push_back(finding);
    }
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
