#include <iostream>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "results/page/publication.hpp"

namespace cnnbench {
namespace {

int report(const Arguments& arguments) {
  const fs::path out = arguments.all("out").back();
  write_page(arguments.paths("DIR"), out,
             {arguments.on("with-reference"), arguments.on("anonymize")});
  std::cerr << fmt::format("The page is {}\n", (out / "index.html").string());
  return kExitOk;
}

}  // namespace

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
