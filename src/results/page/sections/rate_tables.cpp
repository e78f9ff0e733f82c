#include "results/folder/tables.hpp"
#include "results/page/sections/sections.hpp"
#include "schema/fields.hpp"

namespace cnnbench::page {
namespace {

std::string conditions_of(const std::vector<Result>& results) {
  std::vector<std::string> parts;
  for (const std::string key : {"batch_size", "precision", "mode", "data"}) {
    const auto values = distinct(results, [&](const Result& result) {
      return result.is_probe() ? "" : field_text(result, key);
    });
    if (!values.empty())
      parts.push_back(fmt::format("{}: {}.", capitalised(words_for(key)), listed(values)));
  }
  const auto sources = distinct(results, source_of);
  if (!sources.empty()) parts.push_back("Imported from " + listed(sources) + ".");
  return join(parts, " ");
}

/// A column for each device, metric and toolchain.
Table wide_table(const ReportTable& source, std::string caption) {
  Table table{std::move(caption), std::vector<Table::Row>(3), source.row_keys.size()};
  for (const std::string& key : source.row_keys) {
    for (std::size_t level = 0; level < 3; ++level)
      table.head[level].push_back({level == 2 ? capitalised(key) : ""});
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
    for (const std::string& heading : own.heading)
      row.push_back({row.empty() && find_probe(heading) != nullptr ? words_for(heading) : heading});
    for (std::size_t i = 0; i < own.cells.size(); ++i) {
      const bool is_rate = own.cells[i] != nullptr && source.columns[i].figure == &Result::rate;
      row.push_back(is_rate ? rate_field(*own.cells[i]) : Table::Field{own.figure(i, source)});
    }
  }
  return table;
}

/// A row for each result.
Table long_table(const std::vector<Result>& results, std::string caption) {
  Table table =
      make_table(std::move(caption), {"Benchmark", "System", "Devices", "Software", "Unit"},
                 {"Rate", "Time (seconds)"});
  for (const Result& result : results) {
    table.body.push_back({{benchmark_name(result)},
                          {result.system},
                          {result.label},
                          {result.toolchain},
                          {unit_in_words(result.unit)},
                          rate_field(result),
                          {result.ok() ? table_figure(result.time_seconds) : "-"}});
  }
  return table;
}

void add_caveats(const std::vector<Result>& results, Document& page) {
  std::map<std::string, std::vector<std::string>> names;
  for (const Result& result : results) {
    for (const std::string& warning : result.ok() ? result.warnings : Result::Texts()) {
      std::vector<std::string>& own = names[caveat_of(warning)];
      if (own.empty() || own.back() != full_name(result)) own.push_back(full_name(result));
    }
  }
  names.erase("");
  for (const auto& [caveat, own] : names)
    page.add(Paragraph{fmt::format("† {}: {}.", caveat, listed(own, 4)), Paragraph::Kind::kNote});
  if (const std::size_t single =
          std::ranges::count(results, "within one process", &Result::interval_scope);
      single > 0) {
    page.add(Paragraph{fmt::format("A single run is behind {}. Its interval covers only the noise "
                                   "within one process, so another run may well fall outside it.",
                                   share_of(single, results.size(), "figure")),
                       Paragraph::Kind::kNote});
  }
}

/// A row for each result that has the first of these fields, each of which comes with its heading.
void add_figures(const std::vector<Result>& results, const std::string& caption,
                 const ByName<std::string>& fields, Document& page) {
  const bool names_systems = distinct(results, &Result::system).size() > 1;
  Table table = make_table(caption, {"Benchmark", "Devices", "Software"}, values_in(fields));
  for (const Result& result : results) {
    if (field_text(result, fields[0].first).empty()) continue;
    Table::Row& row = table.body.emplace_back(
        Table::Row{{benchmark_name(result), names_systems ? result.system : ""},
                   {result.label},
                   {result.toolchain}});
    for (const auto& field : fields) {
      const std::string text = field_text(result, field.first);
      row.push_back({text.empty() ? "-" : text});
    }
  }
  page.add(table);
}

}  // namespace

void add_rate_tables(const std::vector<Result>& results, Document& page) {
  constexpr std::size_t kMostSetups = 4;
  constexpr std::size_t kMostTables = 6;
  const bool has_intervals =
      std::ranges::any_of(results, [](const Result& result) { return result.ci_low.has_value(); });
  const std::string caption = has_intervals
                                  ? "Rates with their 95% intervals, and the time of each whole run"
                                  : "Rates, and the time of each whole run";
  const std::vector<std::string> labels = distinct(results, &Result::label);
  if (distinct(results, setup_name).size() <= kMostSetups) {
    page.add(wide_table(ReportTable(results), caption));
  } else if (labels.size() <= kMostTables &&
             distinct(results, &Result::toolchain).size() <= kMostSetups) {
    for (const std::string& label : labels) {
      std::vector<Result> own;
      std::ranges::copy_if(results, std::back_inserter(own),
                           [&](const Result& result) { return result.label == label; });
      page.add(wide_table(ReportTable(own), fmt::format("{}, on {}", caption, label)));
    }
  } else {
    page.add(long_table(results, caption));
  }
  if (const std::string conditions = conditions_of(results); !conditions.empty())
    page.add(Paragraph{conditions, Paragraph::Kind::kNote});
  add_caveats(results, page);
}

void add_further_tables(const std::vector<Result>& results, Document& page) {
  add_figures(results, "The network's FLOPs a second, as a share of the GPUs' published dense peak",
              {{"mfu", "MFU"}, {"published_peak_tflops", "Peak in TFLOP/s"}}, page);
  add_figures(results,
              fmt::format("Hours to train for {}, with 95% intervals. On synthetic data they leave "
                          "out the time to read real data",
                          listed(distinct(results, &Result::job))),
              {{"hours_to_train", "Hours"},
               {"hours_to_train_low", "From"},
               {"hours_to_train_high", "To"},
               {"kwh_to_train", "kWh"},
               {"su_to_train", "Service units"},
               {"data", "Data"}},
              page);
  add_figures(results, "The time of the smallest message", {{"latency_us", "Latency in µs"}}, page);
  add_figures(results, "Copies between the host and a GPU, in GB/s",
              {{"pcie_gb_per_second", "What the PCIe link should carry"}, {"rate", "Measured"}},
              page);
  add_figures(results,
              "The seconds in a step that GPUs or processes wait for each other, beside those that "
              "the bare "
              "all-reduce takes",
              {{"predicted_communication_seconds", "All-reduce"},
               {"communication_seconds", "Waiting"},
               {"scaling_limit", "Limit"}},
              page);
  add_figures(results, "The power of whole nodes, as far as their meters see it",
              {{"node_watts", "Watts"},
               {"joules_per_sample", "Joules a sample"},
               {"energy_source", "Source"},
               {"energy_leaves_out", "Leaves out"}},
              page);
  add_figures(
      results, "Time to accuracy on the validation split, without the time to evaluate",
      {{"target_accuracy", "Target"}, {"accuracy", "Accuracy"}, {"seconds_to_target", "Seconds"}},
      page);
}

}  // namespace cnnbench::page
