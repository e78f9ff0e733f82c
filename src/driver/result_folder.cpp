#include "driver/result_folder.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "report/tables.hpp"

namespace cnnbench {

ResultFolder::ResultFolder(fs::path path) : path_(std::move(path)) {
  try {
    fs::create_directories(path_);
    // Making a folder is atomic even on NFS, so only one of two runs that start together gets it.
    if (!fs::is_empty(path_) || !fs::create_directory(path_ / "cells")) {
      throw InputError("{} is not empty, and results are never overwritten; choose another --out",
                       path_.string());
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot write results to {}: {}", path_.string(), error.code().message());
  }
}

fs::path ResultFolder::default_path(const std::string& system) {
  const std::string stem =
      fmt::format("results/{}-{}", file_name_part(system), utc_now("%Y%m%d-%H%M%S"));
  fs::path path = stem;
  for (int number = 2; fs::exists(path); ++number) path = fmt::format("{}-{}", stem, number);
  return path;
}

fs::path ResultFolder::cell_folder(const std::string& name) const {
  fs::path folder = path_ / "cells" / name;
  fs::create_directory(folder);
  return folder;
}

void ResultFolder::write_result(const Json& result) const {
  write_file(cell_folder(result.at("cell")) / "result.json", json_document(result));
}

void ResultFolder::write_tables(const std::vector<Json>& results) const {
  write_file(path_ / "results.csv", to_csv(results_sheet(results)));
  write_file(path_ / "table.csv", to_csv(report_sheet(results)));
}

}  // namespace cnnbench
