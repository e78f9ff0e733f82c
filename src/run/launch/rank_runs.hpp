#pragma once

#include "schema/cell.hpp"
#include "schema/run.hpp"

// The runs of a cell's ranks, and the one run that they make.

namespace cnnbench {

/// A rank's `run.json`: its run, with the parts that no result stores.
Json rank_run_to_json(const Run& run);
Run rank_run_from_json(const Json& json);

/// It is `ok` only if all are, and if they agree. Otherwise it names the rank at fault. `failures`
/// has the ranks that gave up, from the first to do so.
Run combine_ranks(const Cell& cell, const std::vector<Run>& runs, const std::vector<int>& failures);

}  // namespace cnnbench
