#pragma once

#include <optional>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

namespace cnnbench {

/// For results whose files do not give these.
struct ImportNames {
  std::optional<std::string> system{};
  std::optional<std::string> toolchain{};
};

/// Whole results from logs and tables, each with its `source`. What a file does not say is absent.
std::vector<Json> import_results(const std::vector<fs::path>& files, const ImportNames& names);

}  // namespace cnnbench
