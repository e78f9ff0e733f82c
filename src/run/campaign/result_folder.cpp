#include "run/campaign/result_folder.hpp"

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace cnnbench {

Claim claim_result_folder(const fs::path& path, bool resume) {
  try {
    fs::create_directories(path);
    const bool ours = fs::exists(path / "cells") || fs::exists(path / "claims");
    if (!fs::is_empty(path) && !(resume && ours)) {
      throw InputError("{} is not empty, and results are never overwritten; choose another --out{}",
                       path.string(), ours ? ", or add --resume" : "");
    }
    return Claim(path);
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot write results to {}: {}", path.string(), error.code().message());
  }
}

fs::path default_result_folder(const std::string& system) {
  const std::string stem = fmt::format(
      "results/{}-{}", file_name_part(system),
      file_name_part(environment_variable("SLURM_JOB_ID").value_or(utc_text("%Y%m%d-%H%M%S"))));
  fs::path path = stem;
  // A job that was requeued returns to its folder.
  for (int number = 2; fs::exists(path) && !environment_variable("SLURM_RESTART_COUNT"); ++number)
    path = fmt::format("{}-{}", stem, number);
  return path;
}

}  // namespace cnnbench
