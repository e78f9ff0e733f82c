#include <iostream>

#include "cli/command.hpp"
#include "results/compare/output.hpp"
#include "results/folder/results.hpp"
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

int compare(const Arguments& arguments) {
  const std::string base_folder = arguments.all("BASE").at(0);
  const auto other_folder = arguments.value("OTHER");
  if (other_folder && arguments.value("by")) throw InputError("--by compares within one folder");
  const auto limit = arguments.value("fail-below");
  const double least = limit ? read_number("--fail-below", *limit, 0, 1e6) : 0;
  const std::vector<Result> base = pool_runs(require_results(base_folder));
  const std::vector<Result> other =
      other_folder ? pool_runs(require_results(*other_folder)) : std::vector<Result>{};
  const std::string key = key_to_compare(arguments);
  const Comparison comparison = other_folder
                                    ? compare_folders(base, other, base_folder, *other_folder)
                                    : compare_by(base, key);
  if (comparison.pairs.empty() && comparison.missing.empty()) {
    throw InputError("{}: no two ok cells differ only by {}", base_folder,
                     other_folder ? "folder" : key);
  }
  std::cout << (arguments.on("json") ? json_document(comparison_json(comparison))
                                     : comparison_text(comparison));
  bool passes = !comparison.pairs.empty() && (!limit || comparison.missing.empty());
  for (const Pair& pair : comparison.pairs) {
    if (pair.ratio.value >= least) continue;
    std::cerr << fmt::format("{} with {}: {:.3f} is below {}\n", pair.row, pair.other_name,
                             pair.ratio.value, least);
    passes = false;
  }
  return passes ? kExitOk : kExitNotOk;
}

}  // namespace

Command compare_command() {
  return {
      "compare",
      "Say which toolchain is faster, by how much, and why",
      {{"BASE", kPositional, "A folder of results", true},
       {"OTHER", kPositional, "A second one; without it, the first one's toolchains are compared"},
       {"by", kValue, "Compare the values of this key instead: device, precision, ..."},
       {"fail-below", kValue, "Exit with 1 if a ratio is below this, or a cell is missing"},
       {"json", kSwitch, "Print JSON"}},
      compare};
}

}  // namespace cnnbench
