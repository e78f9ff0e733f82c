#include "results/page/page.hpp"

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"
#include "base/version.hpp"
#include "results/folder/tables.hpp"
#include "schema/fields.hpp"

namespace cnnbench::page {
namespace {

constexpr std::size_t kMostItems = 40;

List shortened(std::vector<std::string> items) {
  if (items.size() > kMostItems) {
    const std::size_t more = items.size() - kMostItems;
    items.resize(kMostItems);
    items.push_back(fmt::format("And {} more; results.csv has every cell.", more));
  }
  return {items};
}

/// The values of a field in a system, in order, each once.
std::string values_of(const System& system, const char* key,
                      std::size_t length = std::string::npos) {
  std::vector<std::string> values;
  for (const Result& result : system.results) {
    std::string value = field_text(result, key).substr(0, length);
    if (std::string_view(key) == "source" && parse_integer(value.substr(value.rfind(':') + 1)))
      value.resize(value.rfind(':') == std::string::npos ? 0 : value.rfind(':'));
    if (!value.empty() && std::ranges::count(values, value) == 0) values.push_back(value);
    if (values.size() > 8) return join(values, ", ") + ", …";
  }
  return values.empty() ? "unknown" : join(values, ", ");
}

bool counts_only_images(const std::vector<Result>& results) {
  return std::ranges::all_of(units_of(results),
                             [](const std::string& unit) { return unit == kImagesPerSecond; });
}

void add_overview(const std::vector<System>& systems, Document& page) {
  Table table{{{{"System"}, {"Hardware"}, {"Devices"}, {"Toolchains"}, {"Date"}}}, {}, 5};
  for (const System& system : systems) {
    table.body.push_back({{system.name},
                          {values_of(system, "device_name")},
                          {values_of(system, "label")},
                          {values_of(system, "toolchain")},
                          {values_of(system, "date", 10)}});
  }
  page.blocks.insert(
      page.blocks.end(),
      {Heading{2, "Overview"}, table,
       Paragraph{fmt::format(
           "Each rate is the number of images, or a language model's tokens, that a network "
           "gets through in a second, for the whole job; a probe's is in GB or TFLOP a second. "
           "cnnbench times real steps, on synthetic data unless a table says otherwise, after a "
           "warm-up, in a "
           "fresh process; a run whose loss is not finite gives no figure. "
           "The time is that of the whole process. Imported figures follow the "
           "method of their source. Page made by cnnbench {}.",
           version())}});
}

Table results_table(const ReportTable& source) {
  Table table{std::vector<Table::Row>(3), {}, source.row_keys.size()};
  for (const std::string& key : source.row_keys) {
    for (std::size_t level = 0; level < 3; ++level)
      table.head[level].push_back({level == 2 ? key : ""});
  }
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    const ReportTable::Column& column = source.columns[i];
    bool continues = i > 0;
    for (std::size_t level = 0;
         const std::string& text : {column.label, column.metric, column.toolchain}) {
      Table::Row& row = table.head[level++];
      continues = continues && row.back().text == text;
      if (continues) {
        ++row.back().span;
      } else {
        row.push_back({text});
      }
    }
  }
  for (const ReportTable::Row& own : source.rows) {
    Table::Row& row = table.body.emplace_back();
    for (const std::string& heading : own.heading) row.push_back({heading});
    for (std::size_t i = 0; i < own.cells.size(); ++i) {
      const Result* cell = own.cells[i];
      std::string note = cell == nullptr ? "not in the matrix"
                         : cell->ok()    ? ""
                                         : name_of(cell->status) + ": " + cell->reason;
      if (note.empty() && source.columns[i].figure == &Result::rate) note = cell->interval_text();
      row.push_back({own.figure(i, source), 1, note});
    }
  }
  return table;
}

/// Each warning and each reason for a missing figure once, with the cells that have it.
std::vector<std::string> table_notes(const System& system) {
  std::map<std::string, std::vector<std::string>> rows;
  for (const Result& result : system.results) {
    const std::string note =
        result.ok() ? join(result.warnings, "; ") : name_of(result.status) + ", " + result.reason;
    if (note.empty()) continue;
    rows[fmt::format("{} with {}: {}", result.label, result.toolchain, note)].push_back(
        row_name(result));
  }
  std::vector<std::string> notes;
  notes.reserve(rows.size());
  for (const auto& [note, names] : rows)
    notes.push_back(fmt::format("{} ({})", note, join(shortened(names).items, "; ")));
  return notes;
}

void add_other_days(const System& system, Document& page) {
  if (system.other_days.empty()) return;
  const bool images = counts_only_images(system.other_days);
  Table table{
      {{{"Date"}, {"Model"}, {"Device"}, {"Toolchain"}, {images ? "Images/second" : "Rate"}}},
      {},
      4};
  for (const Result& result : system.other_days) {
    table.body.push_back(
        {{result.date},
         {row_name(result)},
         {result.label},
         {result.toolchain},
         {result.ok() ? figure_text(result.rate) + (images ? "" : " " + result.unit)
                      : name_of(result.status),
          1, result.reason}});
  }
  std::ranges::stable_sort(table.body, std::greater{},
                           [](const Table::Row& row) { return row[0].text; });
  table.body.resize(std::min(table.body.size(), kMostItems));
  page.blocks.insert(
      page.blocks.end(),
      {Paragraph{fmt::format("Results of other days, the latest first; history.csv has all {}.",
                             system.other_days.size())},
       table});
}

/// A row for each cell that has the first of these fields, each of which comes with its heading.
void add_figures(const System& system, const std::string& about, const ByName<std::string>& fields,
                 Document& page) {
  Table table{{{{"Model"}, {"Device"}, {"Toolchain"}}}, {}, 3};
  for (const auto& [name, heading] : fields) table.head[0].push_back({heading});
  for (const Result& result : system.results) {
    if (field_text(result, fields[0].first).empty()) continue;
    Table::Row& row =
        table.body.emplace_back(Table::Row{{row_name(result)}, {result.label}, {result.toolchain}});
    for (const auto& field : fields) {
      const std::string text = field_text(result, field.first);
      row.push_back({text.empty() ? "-" : text});
    }
  }
  if (!table.body.empty()) page.blocks.insert(page.blocks.end(), {Paragraph{about}, table});
}

void add_further_tables(const System& system, Document& page) {
  add_figures(system, "The network's FLOPs a second, as a share of the GPUs' published dense peak.",
              {{"mfu", "MFU"}, {"published_peak_tflops", "Peak in TFLOP/s"}}, page);
  add_figures(system,
              fmt::format("Hours to train for {}, with 95% intervals. On synthetic data they leave "
                          "out the time to read real data.",
                          values_of(system, "job")),
              {{"hours_to_train", "Hours"},
               {"hours_to_train_low", "From"},
               {"hours_to_train_high", "To"},
               {"kwh_to_train", "kWh"},
               {"su_to_train", "Service units"},
               {"data", "Data"}},
              page);
  add_figures(system, "The time of the smallest message.", {{"latency_us", "Latency in µs"}}, page);
  add_figures(system, "Copies between the host and a GPU, in GB/s.",
              {{"pcie_gb_per_second", "What the PCIe link should carry"}, {"rate", "Measured"}},
              page);
  add_figures(system,
              "The seconds in a step that ranks wait for each other, beside those that the bare "
              "all-reduce takes.",
              {{"predicted_communication_seconds", "All-reduce"},
               {"communication_seconds", "Waiting"},
               {"scaling_limit", "Limit"}},
              page);
  add_figures(system, "The power of whole nodes, as far as their meters see it.",
              {{"node_watts", "Watts"},
               {"joules_per_sample", "Joules a sample"},
               {"energy_source", "Source"},
               {"energy_leaves_out", "Leaves out"}},
              page);
  add_figures(
      system, "Time to accuracy on the validation split, without the time to evaluate.",
      {{"target_accuracy", "Target"}, {"accuracy", "Accuracy"}, {"seconds_to_target", "Seconds"}},
      page);
}

void add_results(const System& system, Document& page) {
  const std::string source = values_of(system, "source");
  page.blocks.insert(
      page.blocks.end(),
      {Heading{3, system.name},
       Paragraph{fmt::format("Batch size: {}. Precision: {}. Mode: {}. Data: {}. Engine: {}.{}",
                             values_of(system, "batch_size"), values_of(system, "precision"),
                             values_of(system, "mode"), values_of(system, "data"),
                             values_of(system, "engine"),
                             source == "unknown" ? "" : " Imported from " + source + ".")},
       results_table(ReportTable(system.results))});
  if (const auto single =
          std::ranges::count(system.results, "within one process", &Result::interval_scope);
      single > 0) {
    page.blocks.emplace_back(
        Paragraph{fmt::format("{} of these figures come from a single run. Their intervals cover "
                              "only the noise within one "
                              "process, so another run may well fall outside them.",
                              single)});
  }
  const std::vector<std::string> notes = table_notes(system);
  if (!notes.empty()) page.blocks.emplace_back(shortened(notes));
  add_further_tables(system, page);
  for (Chart& chart : charts_of(system)) page.blocks.emplace_back(std::move(chart));
  for (Chart& chart : probe_charts_of(system)) page.blocks.emplace_back(std::move(chart));
  add_other_days(system, page);
}

void add_provenance(const System& system, Document& page) {
  std::set<std::string> shown;
  for (const Result& result : system.results) {
    const std::string name = fmt::format("{} on {}", result.toolchain, result.label);
    if (!result.ok() || result.runs.empty() || shown.size() == kMostItems ||
        !shown.insert(name).second)
      continue;
    Provenance provenance = result.runs[0].provenance;
    provenance.engine.remove("nodes_by_kernel");
    page.blocks.emplace_back(Listing{fmt::format("{}: provenance of {}", system.name, name),
                                     json_document(encode(provenance))});
  }
}

}  // namespace

Document make_page(const std::vector<System>& systems, const std::vector<Listing>& scripts) {
  const bool images = std::ranges::all_of(
      systems, [](const System& system) { return counts_only_images(system.results); });
  Document page{images ? "CNN training benchmarks" : "Training benchmarks"};
  if (systems.size() == 1) page.title += ": " + systems[0].name;
  add_overview(systems, page);
  std::vector<std::string> findings;
  for (const System& system : systems) {
    for (std::string& finding : summarise(system)) findings.push_back(std::move(finding));
  }
  if (findings.empty())
    findings.emplace_back(
        "Each system has one device and one toolchain, so there is nothing to compare.");
  page.blocks.insert(page.blocks.end(),
                     {Heading{2, "Summary"}, shortened(findings), Heading{2, "Results"}});
  for (const System& system : systems) add_results(system, page);
  page.blocks.emplace_back(Heading{2, "Scripts"});
  const std::size_t before = page.blocks.size();
  page.blocks.insert(page.blocks.end(), scripts.begin(), scripts.end());
  for (const System& system : systems) add_provenance(system, page);
  if (page.blocks.size() == before)
    page.blocks.emplace_back(Paragraph{"Imported results come without their scripts."});
  return page;
}

}  // namespace cnnbench::page
