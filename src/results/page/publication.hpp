#pragma once

#include <vector>

#include "base/files.hpp"

namespace cnnbench {

struct PageOptions {
  bool with_reference = false;
  bool anonymize = false;
};

/// Writes index.html, index.md, index.wiki, the charts and both CSV files. It replaces an earlier
/// page, but nothing else.
void write_page(const std::vector<fs::path>& folders, const fs::path& out,
                const PageOptions& options);

}  // namespace cnnbench
