#include <iostream>

#include "cli/command.hpp"
#include "cli/run_folders.hpp"
#include "cli/summary.hpp"
#include "results/folder/merge.hpp"
#include "run/campaign/result_folder.hpp"

namespace cnnbench {
namespace {

int merge(const Arguments& arguments) {
  const fs::path out = arguments.all("out").back();
  std::vector<fs::path> folders;
  for (const fs::path& path : arguments.paths("DIR"))
    std::ranges::move(run_folders_in(path), std::back_inserter(folders));
  const Claim claim = claim_result_folder(out, false);
  const Merged merged = merge_folders(folders, out);
  for (const std::string& line : merged.replaced) std::cerr << line << '\n';
  return print_summary(merged.results, out) ? kExitOk : kExitNotOk;
}

}  // namespace

Command merge_command() {
  return {"merge",
          "Join folders of results into one table",
          {{"DIR", kPositionals, "Folders of results, or a folder of such folders", true},
           required(flag_with("out", "DIR", "A new folder"))},
          merge,
          {"cnnbench merge results/cpu results/gpu --out joined",
           "cnnbench merge results --out joined"}};
}

}  // namespace cnnbench
