#pragma once

#include <vector>

#include "base/files.hpp"
#include "results/statistics/statistics.hpp"
#include "schema/result.hpp"

// A folder of results (docs/results.md). Each result is a cell's `result.json`.
namespace cnnbench {

/// What to make of a file that is not a whole result: an `InputError`, or a lost cell.
enum class IfDamaged { kRefuse, kLost };

/// In matrix order, and none if the folder has no cells. A cell whose result is missing is there as
/// `incomplete`, and marked `lost`.
std::vector<Result> read_results(const fs::path& folder, IfDamaged damaged = IfDamaged::kRefuse);

/// The same without each result's `runs` and `preflight`, which are nine tenths of its file.
std::vector<Result> read_outlines(const fs::path& folder, IfDamaged damaged);

/// One cell, whole.
Result read_result(const fs::path& folder, const std::string& cell);

/// Each of these that is a folder of results, and those inside each that is not, once. A folder
/// that holds a file named `marker` counts as one too.
std::vector<fs::path> find_result_folders(const std::vector<fs::path>& paths,
                                          const std::string& marker = "");

/// As `read_results`, where an absent or empty folder is an error too.
std::vector<Result> require_results(const fs::path& folder);

/// In the result's unit, and with its interval, if it has one.
void set_rate(Result& result, const Estimate& rate);

/// From the evaluation with which each repeat reached the target.
void set_time_to_target(Result& result, const std::vector<Evaluation>& reached);

void write_result(const fs::path& folder, const Result& result);
void write_tables(const fs::path& folder, const std::vector<Result>& results);
/// Only the table of pairs, which a folder without `links` lacks.
void write_links(const fs::path& folder, const std::vector<Result>& results);

}  // namespace cnnbench
