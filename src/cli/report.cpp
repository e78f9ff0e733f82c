#include <iostream>

#include "cli/command.hpp"
#include "results/folder/results.hpp"
#include "results/page/publication.hpp"
#include "run/slurm/submission.hpp"

namespace cnnbench {
namespace {

int report(const Arguments& arguments) {
  const fs::path out = arguments.all("out").back();
  const std::vector<fs::path> given = arguments.paths("DIR");
  std::vector<fs::path> folders;
  std::optional<page::Acceptance> acceptance;
  for (const fs::path& folder : given) {
    const Submission submission(folder);
    if (!submission.each_node) continue;
    if (given.size() > 1)
      throw InputError("{} is an acceptance test, which gets a page of its own; name it alone",
                       folder.string());
    const std::vector<NodeVerdict> nodes = submission.judge();
    acceptance = {nodes, submission.judge_fabric(), nodes_sheet_with_rates(nodes)};
    for (const auto& entry : submission.entries)
      folders.push_back(submission.attempt_folder(entry.first));
  }
  if (!acceptance) folders = find_result_folders(given);
  std::cerr << write_page(
      folders, acceptance, out,
      {arguments.on("with-reference"), arguments.on("anonymize"), arguments.value("site")});
  std::cerr << fmt::format("The page is {}\n", (out / "index.html").string());
  return kExitOk;
}

}  // namespace

Command report_command() {
  return {
      "report",
      "Write the benchmark page as HTML, Markdown and MediaWiki text",
      {{"DIR", kPositionals, "Folders of results, a folder of such folders, or an acceptance test",
        true},
       required(flag_with("out", "DIR", "The folder for the page")),
       flag_with("site", "FILE",
                 "The site's title, introduction, advice, logo and contact (default: site.yaml in "
                 "the page's folder)"),
       {"with-reference", kSwitch, "Set published figures beside these"},
       {"anonymize", kSwitch, "Leave out users, home paths, hosts, accounts and e-mail addresses"}},
      report,
      {"cnnbench report results --out site",
       "cnnbench report results/cpu results/gpu --out site --anonymize"}};
}

}  // namespace cnnbench
