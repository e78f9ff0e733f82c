// The commands that work on folders of results.
#include <iostream>

#include "cli/command.hpp"
#include "results/folder/merge.hpp"
#include "results/folder/results.hpp"
#include "results/folder/tables.hpp"
#include "results/import/import.hpp"
#include "results/import/units.hpp"
#include "results/page/publication.hpp"
#include "run/campaign/result_folder.hpp"
#include "run/slurm/submission.hpp"

namespace cnnbench {
namespace {

using enum Option::Form;

std::vector<fs::path> paths(const Arguments& arguments, const char* name) {
  const std::vector<std::string> words = arguments.all(name);
  return {words.begin(), words.end()};
}

int summarise(const std::vector<Result>& results, const fs::path& out) {
  std::cout << to_text(report_sheet(results));
  std::cerr << warnings_text(results);
  std::cerr << fmt::format("{} of {} cells are ok. Results are in {}\n",
                           std::ranges::count_if(results, &Result::ok), results.size(),
                           out.string());
  return std::ranges::all_of(results, &Result::ok) ? kExitOk : kExitNotOk;
}

int status(const Arguments& arguments) {
  const StatusReport report = refresh_status(arguments.all("DIR").at(0));
  std::cout << report.text;
  return report.all_well ? kExitOk : kExitNotOk;
}

int merge(const Arguments& arguments) {
  const fs::path out = arguments.all("out").back();
  for (const fs::path& folder : paths(arguments, "DIR")) require_results(folder);
  const Claim claim = claim_result_folder(out, false);
  const Merged merged = merge_folders(paths(arguments, "DIR"), out);
  for (const std::string& line : merged.replaced) std::cerr << line << '\n';
  return summarise(merged.results, out);
}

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
  const auto [results, left_out] = import_results(paths(arguments, "FILE"), options);
  for (const std::string& line : left_out) std::cerr << line << '\n';
  const Claim claim = claim_result_folder(out, false);
  for (const Result& result : results) write_result(out, result);
  write_tables(out, results);
  return summarise(results, out);
}

int report(const Arguments& arguments) {
  const fs::path out = arguments.all("out").back();
  write_page(paths(arguments, "DIR"), out,
             {arguments.on("with-reference"), arguments.on("anonymize")});
  std::cerr << fmt::format("The page is {}\n", (out / "index.html").string());
  return kExitOk;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show the progress and cost of a folder of results",
          {{"DIR", kPositional, "The folder", true}},
          status};
}

Command merge_command() {
  return {
      "merge",
      "Join folders of results into one table",
      {{"DIR", kPositionals, "Folders of results", true}, {"out", kValue, "A new folder", true}},
      merge};
}

Command import_command() {
  return {"import",
          "Read tf_cnn_benchmarks logs and tables of results",
          {{"FILE", kPositionals, "Logs, or CSV and TSV tables", true},
           {"out", kValue, "A new folder", true},
           {"system", kValue, "The machine's name, where the files do not give it"},
           {"toolchain", kValue, "The software's name, where the files do not give it"},
           {"unit", kValue, "images/s: confirms the unit of tables that do not give it"},
           {"date-order", kValue, "dmy or mdy, where a table's dates could be either"}},
          import_files};
}

Command report_command() {
  return {
      "report",
      "Write the benchmark page as HTML, Markdown and MediaWiki text",
      {{"DIR", kPositionals, "Folders of results", true},
       {"out", kValue, "The folder for the page", true},
       {"with-reference", kSwitch, "Set published figures beside these"},
       {"anonymize", kSwitch, "Leave out users, home paths, hosts, accounts and e-mail addresses"}},
      report};
}

}  // namespace cnnbench
