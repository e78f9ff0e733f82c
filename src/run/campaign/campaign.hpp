#pragma once

#include "run/campaign/claim.hpp"
#include "run/matrix/matrix.hpp"
#include "schema/result.hpp"

namespace cnnbench {

/// Runs what the folder lacks of the chosen cells, one at a time, and returns all its results. The
/// folder is complete and valid after each run. A stop signal leaves the rest `incomplete`.
std::vector<Result> run_campaign(const Matrix& matrix, const Machine& machine,
                                 const fs::path& folder, Claim& claim);

}  // namespace cnnbench
