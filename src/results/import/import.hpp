#pragma once

#include <optional>
#include <vector>

#include "base/files.hpp"
#include "results/import/table.hpp"
#include "schema/result.hpp"

namespace cnnbench {

/// For results whose files do not give these.
struct ImportOptions {
  std::optional<std::string> system{};
  std::optional<std::string> toolchain{};
  TableHints tables{};
};

struct Imported {
  std::vector<Result> results;
  std::vector<std::string> left_out;  ///< figures in another unit, with their places
};

/// Whole results from logs and tables, each with its `source`. What a file does not say is absent.
Imported import_results(const std::vector<fs::path>& files, const ImportOptions& options);

}  // namespace cnnbench
