#include "site/site.hpp"

#include <set>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "config/yaml.hpp"
#include "import/import.hpp"
#include "report/merge.hpp"
#include "report/results.hpp"
#include "site/anonymize.hpp"
#include "site/page.hpp"

namespace cnnbench {
namespace {

using site::Listing;
using site::System;

/// A later result of a cell replaces an earlier one, unless only the earlier is `ok`.
std::vector<System> group_systems(std::vector<Json> results) {
  std::vector<System> systems;
  std::map<std::string, std::size_t> system_of;
  std::map<std::string, std::size_t> place_of;
  for (Json& result : results) {
    const std::string name =
        field_text(result, "system").empty() ? "Unnamed system" : field_text(result, "system");
    if (system_of.emplace(name, systems.size()).second) systems.push_back({name});
    System& system = systems[system_of[name]];
    std::string cell = fmt::format("{} on {} {}", site::row_name(result),
                                   field_text(result, "label"), field_text(result, "toolchain"));
    for (const char* key : {"batch_size", "precision", "mode", "engine", "data"})
      cell += ", " + field_text(result, key);
    if (const std::string rest = unusual_settings(result); !rest.empty()) cell += ", " + rest;
    const std::string date = field_text(result, "date");
    if (is_ok(result) && date.size() >= 10)
      system.history[cell][date.substr(0, 10)] = result["images_per_second"];
    const auto [place, is_new] =
        place_of.emplace(fmt::format("{}\n{}", name, cell), system.results.size());
    if (is_new || date.empty()) {
      system.results.push_back(std::move(result));
    } else if (Json& kept = system.results[place->second];
               std::pair{is_ok(result), date} > std::pair{is_ok(kept), field_text(kept, "date")}) {
      kept = std::move(result);
    }
  }
  for (System& system : systems) arrange(system.results);
  return systems;
}

/// A value may stand far from its name, behind an anchor or on lines of its own.
void learn_secrets(const Yaml& yaml, Secrets& secrets) {
  for (std::size_t i = 0; i < yaml.keys.size(); ++i)
    secrets.learn(yaml.keys[i].text, yaml.items[i].text);
  for (const Yaml& item : yaml.items) learn_secrets(item, secrets);
}

std::vector<Listing> read_scripts(const std::vector<fs::path>& folders) {
  std::vector<Listing> scripts;
  std::set<std::string> seen;
  Secrets secrets;
  for (const fs::path& folder : folders) {
    if (const fs::path matrix = folder / "matrix.yaml"; fs::exists(matrix))
      learn_secrets(parse_yaml(read_file(matrix), matrix.string()), secrets);
    for (const auto& [file, title] :
         {std::pair{"job.slurm", "Job script"}, {"matrix.yaml", "Matrix"}}) {
      const auto text = read_system_file(folder / file);
      if (text && seen.insert(*text).second) scripts.push_back({title, *text});
    }
  }
  for (const Listing& script : scripts) secrets.learn_from_text(script.text);
  for (Listing& script : scripts) script.text = secrets.hide(script.text);
  return scripts;
}

void anonymize(std::vector<Json>& results, std::vector<Listing>& scripts) {
  site::Anonymizer anonymizer;
  for (const Json& result : results) anonymizer.learn_result(result);
  for (const Listing& script : scripts) anonymizer.learn_text(script.text);
  for (Json& result : results) anonymizer.clean_result(result);
  for (Listing& script : scripts) script.text = anonymizer.clean(script.text);
}

void prepare_folder(const fs::path& out) {
  try {
    fs::create_directories(out);
    if (!fs::is_empty(out) && (!fs::exists(out / "index.wiki") || fs::exists(out / "cells"))) {
      throw InputError("{} holds something other than an earlier page; choose another --out",
                       out.string());
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot write the page to {}: {}", out.string(), error.code().message());
  }
  for (int number = 1; fs::remove(out / fmt::format("chart-{}.svg", number));) ++number;
}

}  // namespace

void write_site(const std::vector<fs::path>& folders, const fs::path& out,
                const SiteOptions& options) {
  const fs::path share = install_prefix() / "share/cnnbench";
  std::vector<Json> results;
  for (const fs::path& folder : folders)
    std::ranges::move(require_results(folder), std::back_inserter(results));
  std::vector<Listing> scripts = read_scripts(folders);
  if (options.anonymize) anonymize(results, scripts);
  if (options.with_reference) {
    for (Json& result : import_results({share / "reference/figures.csv"}, {}).results) {
      result["system"] = field_text(result, "system") + " (reference)";
      results.push_back(std::move(result));
    }
  }
  std::vector<System> systems = group_systems(std::move(results));
  const site::Document page = site::make_page(systems, scripts);
  prepare_folder(out);
  write_file(out / "index.wiki", site::to_mediawiki(page));
  write_file(out / "index.md", site::to_markdown(page));
  write_file(out / "index.html", site::to_html(page, read_file(share / "page.css")));
  for (int number = 0; const site::Block& block : page.blocks) {
    if (const auto* chart = std::get_if<site::Chart>(&block))
      write_file(out / fmt::format("chart-{}.svg", ++number), chart->svg);
  }
  std::vector<Json> shown;
  for (System& system : systems) std::ranges::move(system.results, std::back_inserter(shown));
  arrange(shown);
  write_tables(out, shown);
}

}  // namespace cnnbench
