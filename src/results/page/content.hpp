#pragma once

#include "results/folder/sheet.hpp"
#include "results/history/series.hpp"
#include "results/page/document.hpp"
#include "results/page/site.hpp"
#include "schema/node_verdict.hpp"

// All that a page is made from.
namespace cnnbench::page {

struct System {
  std::string name;
  std::vector<Result> results{};     ///< of each cell's last good day
  std::vector<Result> other_days{};  ///< in outline
  std::vector<history::Series> histories{};
};

/// An acceptance test, as it has been judged.
struct Acceptance {
  std::vector<NodeVerdict> nodes;
  std::vector<std::string> fabric_faults;
  Sheet nodes_sheet;  ///< `nodes.csv`
};

struct Content {
  Site site;
  std::vector<System> systems{};
  std::vector<System> published{};  ///< other people's figures
  std::vector<Listing> scripts{};
  std::optional<Acceptance> acceptance{};
};

/// Sorts the results of these folders into systems, and into what is shown and what is history.
std::vector<System> read_systems(const std::vector<fs::path>& folders);
std::vector<System> read_published(const std::vector<fs::path>& files);

/// The folders' job scripts and matrices, each once, without their secrets.
std::vector<Listing> read_scripts(const std::vector<fs::path>& folders);

}  // namespace cnnbench::page
