#pragma once

#include "results/page/content.hpp"

namespace cnnbench {

struct PageOptions {
  bool with_reference = false;
  bool anonymize = false;
  std::optional<fs::path> site{};  ///< else `site.yaml` in the page's folder
};

/// Writes index.html, index.md, index.wiki, the charts and the CSV files. It replaces an earlier
/// page, but nothing else. Returns the warnings, which are for the operator.
std::string write_page(const std::vector<fs::path>& folders,
                       std::optional<page::Acceptance> acceptance, const fs::path& out,
                       const PageOptions& options);

}  // namespace cnnbench
