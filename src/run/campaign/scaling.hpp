#pragma once

#include "schema/cell.hpp"
#include "schema/result.hpp"

// What holds a cell of several ranks back (docs/probes.md).
namespace cnnbench {

/// The probe `all_reduce` on the cell's ranks, with messages as large as its engine's buckets.
Cell all_reduce_beside(const Cell& cell);

/// The time for so many bytes, in messages no larger than the largest of `times`.
double predict_seconds(const std::vector<MessageTime>& times, std::int64_t bytes);

/// Needs the rate, `scaling_efficiency` and `predicted_communication_seconds`.
void explain_scaling(Result& result);

}  // namespace cnnbench
