#pragma once

#include <vector>

#include "base/files.hpp"

namespace cnnbench {

struct SiteOptions {
  bool with_reference = false;
  bool anonymize = false;
};

/// Writes index.html, index.md, index.wiki, the charts and both CSV files. It replaces an earlier
/// page, but nothing else.
void write_site(const std::vector<fs::path>& folders, const fs::path& out,
                const SiteOptions& options);

}  // namespace cnnbench
