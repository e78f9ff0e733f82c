#include "cli/output_files.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/folder/cell_cases.hpp"

namespace cnnbench {

std::optional<fs::path> output_file(const Arguments& arguments, const std::string& flag) {
  const auto name = arguments.value(flag);
  if (!name) return std::nullopt;
  try {
    const fs::path file = fs::absolute(*name);
    // The new file is renamed over the old, which would destroy a link or a device.
    const fs::file_status old = fs::symlink_status(file);
    if (!file.has_filename() || (fs::exists(old) && !fs::is_regular_file(old)))
      throw Error("it is not a regular file");
    // No folder is made yet, since it may lie in that of `--out`, which must be empty.
    fs::path folder = file.parent_path();
    while (!fs::exists(fs::symlink_status(folder))) folder = folder.parent_path();
    write_file(TemporaryFolder(folder).path() / file.filename(), "");
  } catch (const std::exception& error) {
    throw InputError("--{} {} cannot be written: {}", flag, quote(*name), error.what());
  }
  return *name;
}

int run_with_junit(const Arguments& arguments, const std::string& command,
                   const std::function<std::vector<TestCase>()>& work) {
  const auto file = output_file(arguments, "junit");
  std::vector<TestCase> cases;
  try {
    cases = work();
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    write_unfinished_junit(arguments, command, error.what());
    throw;
  }
  if (file && !cases.empty()) write_junit(*file, "cnnbench " + command, cases);
  return none_failed(cases) ? kExitOk : kExitNotOk;
}

void write_unfinished_junit(const Arguments& arguments, const std::string& command,
                            const std::string& reason) {
  if (const auto file = arguments.value("junit"))
    write_junit(*file, "cnnbench " + command, {case_of_faults(command, "finished", {reason})});
}

}  // namespace cnnbench
