#pragma once

#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

// A folder of results (docs/results.md). Each result is a cell's `result.json`.
namespace cnnbench {

constexpr int kFormatVersion = 1;

/// What to make of a file that is not a whole result: an `InputError`, or a lost cell.
enum class IfDamaged { kRefuse, kLost };

/// In matrix order, and none if the folder has no cells. A cell whose result is missing is there as
/// `incomplete`, and marked `lost`.
std::vector<Json> read_results(const fs::path& folder, IfDamaged damaged = IfDamaged::kRefuse);

/// The same, where an absent or empty folder is an error too.
std::vector<Json> require_results(const fs::path& folder);

void write_result(const fs::path& folder, const Json& result);
void write_tables(const fs::path& folder, const std::vector<Json>& results);

/// In its toolchain, its provenance and its messages.
void hide_secrets(Json& result);

/// A field as the tables show it; empty if it is unknown.
std::string field_text(const Json& result, const std::string& key);
bool is_ok(const Json& result);

/// Whether several processes gave the rate. Processes differ more than the steps of one do.
bool has_repeats(const Json& result);
/// The noise that the interval covers; empty if there is no interval.
std::string interval_scope(const Json& result);
/// Such as `95% within one process: 5.10 to 5.31`.
std::string interval_text(const Json& result);

}  // namespace cnnbench
