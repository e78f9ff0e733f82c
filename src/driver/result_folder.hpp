#pragma once

#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

namespace cnnbench {

/// The folder that a run writes (docs/results.md).
class ResultFolder {
 public:
  /// Claims a new or empty folder. Any other is an `InputError`.
  explicit ResultFolder(fs::path path);

  /// Such as `results/terra-20260131-142501`, and not yet in use.
  static fs::path default_path(const std::string& system);

  const fs::path& path() const { return path_; }

  /// Makes the cell's folder if need be.
  fs::path cell_folder(const std::string& name) const;

  void write_result(const Json& result) const;
  void write_tables(const std::vector<Json>& results) const;

 private:
  fs::path path_;
};

}  // namespace cnnbench
