#pragma once

#include <optional>
#include <string>
#include <vector>

// How Slurm's commands write lists and times.
namespace cnnbench::slurm {

/// The names in a list such as `n[08-10,12],rack[1-2]-gpu[0-1]`. scontrol would take a process for
/// each of thousands of jobs.
std::vector<std::string> expand_hosts(const std::string& list);

/// The seconds in `[days-][hours:]minutes:seconds`.
std::optional<double> read_elapsed(const std::string& text);

/// A separator of fields that nobody can have put into a job's name.
std::string fresh_separator();

/// The rows of a listing whose fields each end in `separator`, and may hold newlines.
std::vector<std::vector<std::string>> read_listing(const std::vector<std::string>& lines,
                                                   const std::string& separator,
                                                   std::size_t fields);

}  // namespace cnnbench::slurm
