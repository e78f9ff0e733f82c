#include <iostream>

#include "cli/command.hpp"
#include "cli/output_files.hpp"
#include "cli/run_folders.hpp"
#include "results/compare/gate.hpp"
#include "results/compare/output.hpp"
#include "results/folder/merge.hpp"
#include "run/matrix/keys.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

std::string key_to_compare(const Arguments& arguments) {
  std::vector<std::string> keys{"toolchain", "device", "label", "system"};
  for (const Setting& setting : swept_keys()) {
    if (setting.key != "models") keys.push_back(setting.key);
  }
  const std::string key = keys[find_name("key", arguments.value("by").value_or("toolchain"), keys)];
  return key == "device" ? "label" : key;
}

/// Several folders are read as `merge` would join them.
std::vector<Result> results_to_compare(const std::vector<fs::path>& folders) {
  if (folders.size() == 1) return pool_runs(read_results(folders[0]));
  Merged merged = read_merged(folders);
  for (const std::string& line : merged.replaced) std::cerr << line << '\n';
  return pool_runs(std::move(merged.results));
}

std::vector<TestCase> judge_comparison(const Arguments& arguments) {
  const std::string base_folder = arguments.all("BASE").at(0);
  const auto other_folder = arguments.value("OTHER");
  if (other_folder && arguments.value("by")) throw InputError("--by compares within one folder");
  Limits limits{.no_regression = arguments.on("fail-on-regression")};
  if (const auto least = arguments.value("fail-below"))
    limits.least_ratio = read_number("--fail-below", *least, 0, 1e6);
  const std::vector<fs::path> base_folders = run_folders_in(base_folder);
  const std::vector<Result> base = results_to_compare(base_folders);
  const std::vector<Result> other =
      other_folder ? results_to_compare(run_folders_in(*other_folder)) : std::vector<Result>{};
  const std::string key = key_to_compare(arguments);
  const Comparison comparison =
      other_folder
          ? compare_folders(base, other, base_folder, *other_folder)
          : compare_by(base, key, base_folders.size() > 1 ? Base::kFirstWithRival : Base::kFirst);
  if (comparison.pairs.empty() && comparison.missing.empty()) {
    throw InputError("{}: no two ok cells differ only by {}", base_folder,
                     other_folder ? "folder" : key);
  }
  std::cout << (arguments.on("json") ? json_document(comparison_json(comparison))
                                     : comparison_text(comparison));
  std::vector<TestCase> cases = comparison_cases(comparison, limits);
  for (const TestCase& test : cases) {
    if (test.group == kPairCases && test.outcome != TestCase::Outcome::kPassed)
      std::cerr << fmt::format("{}: {}\n", test.name, test.message);
    if (test.group != kPairCases && test.outcome == TestCase::Outcome::kFailed)
      std::cerr << fmt::format("Missing: {}\n", test.message);
  }
  return cases;
}

int compare(const Arguments& arguments) {
  return run_with_junit(arguments, "compare", [&] { return judge_comparison(arguments); });
}

}  // namespace

Command compare_command() {
  return {
      "compare",
      "Say which toolchain is faster, by how much, and why",
      {{"BASE", kPositional, "A folder of results, or a folder of such folders", true},
       {"OTHER", kPositional, "A second one; without it, the first one's toolchains are compared"},
       flag_with("by", "KEY",
                 "Compare the values of device, system, or a swept key such as precision (default: "
                 "toolchain)"),
       flag_with("fail-below", "RATIO",
                 "Exit with 1 if a ratio is below this, or a cell is missing"),
       {"fail-on-regression", kSwitch, "Exit with 1 if a cell is slower beyond noise, or missing"},
       {"json", kSwitch, "Print JSON"},
       kJunitOption},
      compare,
      {"cnnbench compare results/first", "cnnbench compare results/first --by precision",
       "cnnbench compare results/before results/after --fail-on-regression"}};
}

}  // namespace cnnbench
