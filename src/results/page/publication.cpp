#include "results/page/publication.hpp"

#include "base/process.hpp"
#include "results/folder/merge.hpp"
#include "results/folder/results.hpp"
#include "results/folder/tables.hpp"
#include "results/page/anonymize.hpp"
#include "results/page/page.hpp"

namespace cnnbench {
namespace {

constexpr auto kSiteFile = "site.yaml";

void prepare_folder(const fs::path& out) {
  try {
    fs::create_directories(out);
    const bool is_ours = fs::exists(out / "index.wiki") ||
                         (fs::exists(out / kSiteFile) && !fs::exists(out / "index.html"));
    if (!fs::is_empty(out) &&
        (!is_ours || fs::exists(out / "cells") || fs::exists(out / "submission.json"))) {
      throw InputError("{} holds something other than an earlier page; choose another --out",
                       out.string());
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot write the page to {}: {}", out.string(), error.code().message());
  }
  for (int number = 1; fs::remove(out / fmt::format("chart-{}.svg", number));) ++number;
  for (const char* name : {"history.csv", "nodes.csv"}) fs::remove(out / name);
}

void write_document(const page::Document& document, const fs::path& share, const fs::path& out) {
  write_file(out / "index.wiki", page::to_mediawiki(document));
  write_file(out / "index.md", page::to_markdown(document));
  write_file(out / "index.html", page::to_html(document, read_file(share / "page.css"),
                                               read_file(share / "tables.js")));
  for (int number = 0; const page::Block& block : document.blocks) {
    if (const auto* chart = std::get_if<page::Chart>(&block))
      write_file(out / fmt::format("chart-{}.svg", ++number), chart->svg);
  }
}

}  // namespace

std::string write_page(const std::vector<fs::path>& folders,
                       std::optional<page::Acceptance> acceptance, const fs::path& out,
                       const PageOptions& options) {
  const fs::path share = install_prefix() / "share/cnnbench";
  const fs::path site = options.site.value_or(out / kSiteFile);
  page::Content content{
      options.site || fs::is_regular_file(site) ? page::read_site(site) : page::Site(),
      page::read_systems(folders),
      {},
      page::read_scripts(folders),
      std::move(acceptance)};
  if (content.systems.empty() && !content.acceptance) require_results(folders.at(0));
  if (options.anonymize) page::anonymize(content);
  std::vector<fs::path> references = content.site.references;
  if (options.with_reference)
    references.insert(references.end(),
                      {share / "reference/figures.csv", share / "reference/gpus.csv"});
  content.published = page::read_published(references);

  const page::Document document = page::make_page(content);
  prepare_folder(out);
  write_document(document, share, out);
  if (!options.site && !fs::exists(site)) write_file(site, page::kSiteTemplate);
  std::vector<Result> shown;
  std::vector<Result> others;
  std::string warnings;
  for (auto* systems : {&content.systems, &content.published}) {
    for (page::System& system : *systems) {
      std::ranges::move(system.results, std::back_inserter(shown));
      std::ranges::move(system.other_days, std::back_inserter(others));
    }
    if (systems == &content.systems) warnings = warnings_text(shown);
  }
  if (!others.empty()) write_file(out / "history.csv", to_csv(results_sheet(others)));
  if (content.acceptance) write_file(out / "nodes.csv", to_csv(content.acceptance->nodes_sheet));
  arrange(shown);
  write_tables(out, shown);
  return warnings;
}

}  // namespace cnnbench
