#pragma once

#include "cli/command.hpp"
#include "results/folder/junit.hpp"

// The files that a command writes for other tools (docs/integrations.md).
namespace cnnbench {

inline const Option kJunitOption =
    flag_with("junit", "FILE", "Also write the outcome to this file as JUnit XML");
inline const Option kPrometheusOption =
    flag_with("prometheus", "FILE", "Also write metrics to this file in Prometheus's text format");

/// The file that a flag names, if it is given. One that cannot be written is an `InputError`.
std::optional<fs::path> output_file(const Arguments& arguments, const std::string& flag);

/// Does a command's work, and writes its cases, if it has any, to the file of `--junit`. The exit
/// status comes from those cases, so the two cannot disagree.
int run_with_junit(const Arguments& arguments, const std::string& command,
                   const std::function<std::vector<TestCase>()>& work);

/// Writes one failing case, so that an earlier run's file is not taken for this one's.
void write_unfinished_junit(const Arguments& arguments, const std::string& command,
                            const std::string& reason);

}  // namespace cnnbench
