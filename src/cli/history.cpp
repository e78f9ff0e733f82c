#include <iostream>

#include "base/dates.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "cli/output_files.hpp"
#include "results/folder/results.hpp"
#include "results/history/changes.hpp"
#include "results/history/output.hpp"

namespace cnnbench {
namespace {

std::string date_since(const std::string& text) {
  if (const std::vector<std::string> readings = read_date(text); readings.size() == 1)
    return readings[0];
  const auto seconds = parse_duration(text);
  if (!seconds || parse_number(text))
    throw InputError("--since must be a date such as 2026-03-01 or an age such as 30d, not {}",
                     quote(text));
  const auto now = static_cast<double>(std::time(nullptr));
  return utc_text("%Y-%m-%dT%H:%M:%SZ", static_cast<std::time_t>(std::max(0.0, now - *seconds)));
}

std::vector<TestCase> follow_history(const Arguments& arguments) {
  const std::string since = arguments.value("since") ? date_since(*arguments.value("since")) : "";
  std::vector<fs::path> folders;
  for (const fs::path& path : arguments.paths("DIR")) {
    try {
      std::ranges::move(find_result_folders({path}), std::back_inserter(folders));
    } catch (const InputError& error) {
      // A night whose job died early must not hide all the others.
      if (!fs::is_directory(path) || arguments.all("DIR").size() == 1) throw;
      std::cerr << error.what() << '\n';
    }
  }
  std::vector<history::Series> all = history::read_history(folders);
  if (all.empty()) throw InputError("{}: no results here", arguments.all("DIR")[0]);
  history::mark_regressions(all, since);
  std::cout << (arguments.on("json") ? json_document(history::history_json(all))
                                     : history::history_text(all));
  const auto regressed = std::ranges::count_if(all, &history::Series::has_regressed);
  if (regressed > 0)
    std::cerr << fmt::format("{} of {} cells have regressed\n", regressed, all.size());
  return history::history_cases(all);
}

int run_history(const Arguments& arguments) {
  const bool is_gate = arguments.on("fail-on-regression");
  const int status =
      run_with_junit(arguments, "history", [&] { return follow_history(arguments); });
  return is_gate ? status : kExitOk;
}

}  // namespace

Command history_command() {
  return {
      "history",
      "Follow each cell through many runs, and say when and why its rate changed",
      {{"DIR", kPositionals, "Folders of results, or a folder of such folders", true},
       {"fail-on-regression", kSwitch,
        "Exit with 1 if a rate has fallen and stayed down, or a cell has stopped working"},
       flag_with("since", "DATE",
                 "Count only regressions from a date such as 2026-03-01 on, or younger than an age "
                 "such as 30d"),
       kJunitOption,
       {"json", kSwitch, "Print JSON"}},
      run_history,
      {"cnnbench history results", "cnnbench history nightly --fail-on-regression --since 30d"}};
}

}  // namespace cnnbench
