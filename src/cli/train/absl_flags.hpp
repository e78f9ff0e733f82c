#pragma once

#include "cli/command.hpp"
#include "schema/record.hpp"

namespace cnnbench {

struct GivenFlags {
  /// The last value of each flag, which may be empty. A switch has `true` or `false`.
  ByName<std::string> values;
  std::vector<std::string> problems;  ///< one for each word that could not be read
};

/// Reads flags as Python's absl does: after one dash or two, with the value after `=` or in the
/// next word, and a switch as `--noNAME`. Unlike absl it also takes `--NAME True`, as older scripts
/// write.
GivenFlags read_absl_flags(const std::vector<std::string>& words, const std::vector<Option>& known);

}  // namespace cnnbench
