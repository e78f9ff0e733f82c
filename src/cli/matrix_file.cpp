#include "cli/matrix_file.hpp"

#include <iostream>

#include "base/fold.hpp"
#include "base/process.hpp"

namespace cnnbench {

fs::path find_matrix(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  // A folder of results may well be named after its matrix.
  const auto is_file = [](const fs::path& path) {
    std::error_code unusable;
    return fs::exists(fs::symlink_status(path, unusable)) && !fs::is_directory(path, unusable);
  };
  std::string file = name.ends_with(".yaml") ? name : name + ".yaml";
  if (is_file(name)) return name;
  if (is_file(file)) return file;
  const fs::path shipped = install_prefix() / "share/cnnbench/configs";
  if (!is_file(shipped / file)) {
    auto names =
        each(system_entries(shipped), [](const fs::path& path) { return path.stem().string(); });
    std::ranges::sort(names);
    throw InputError(
        "{} is neither a file here nor a shipped matrix. `cnnbench init` writes a matrix, and "
        "these are shipped: {}",
        quote(name), join(names, ", "));
  }
  std::cerr << fmt::format("Using the shipped matrix {}\n", (shipped / file).string());
  return shipped / file;
}

}  // namespace cnnbench
