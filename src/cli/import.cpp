#include <iostream>

#include "cli/command.hpp"
#include "cli/summary.hpp"
#include "results/folder/results.hpp"
#include "results/import/import.hpp"
#include "results/import/units.hpp"
#include "run/campaign/result_folder.hpp"

namespace cnnbench {
namespace {

int import_files(const Arguments& arguments) {
  const fs::path out = arguments.all("out").back();
  ImportOptions options{arguments.value("system"), arguments.value("toolchain")};
  if (const auto unit = arguments.value("unit")) {
    if (!unit_in(*unit).images_per_second)
      throw InputError("--unit {}: only rates in images/s can be imported", quote(*unit));
    options.tables.images_per_second = true;
  }
  if (const auto order = arguments.value("date-order"))
    options.tables.date_order = parse_name<DateOrder>(*order);
  const auto [results, left_out] = import_results(arguments.paths("FILE"), options);
  for (const std::string& line : left_out) std::cerr << line << '\n';
  const Claim claim = claim_result_folder(out, false);
  for (const Result& result : results) write_result(out, result);
  write_tables(out, results);
  return print_summary(results, out) ? kExitOk : kExitNotOk;
}

}  // namespace

Command import_command() {
  return {"import",
          "Read logs of other benchmarks, and tables of results",
          {{"FILE", kPositionals, "Logs, or CSV and TSV tables", true},
           required(flag_with("out", "DIR", "A new folder")),
           flag_with("system", "NAME", "The machine's name, where the files do not give it"),
           flag_with("toolchain", "NAME", "The software's name, where the files do not give it"),
           flag_with("unit", "images/s", "Confirms the unit of tables that do not give it"),
           flag_with(
               "date-order", choices_of<DateOrder>(),
               "Whether the day or the month comes first, where a table's dates could be either")},
          import_files,
          {"cnnbench import logs/*.log --system terra --out results/terra-2019",
           "cnnbench import table.csv --unit images/s --out results/published"}};
}

}  // namespace cnnbench
