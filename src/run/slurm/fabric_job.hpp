#pragma once

#include "run/slurm/acceptance.hpp"
#include "run/slurm/jobs.hpp"

// The one job of an acceptance test that takes all its nodes, for `links` and `all_reduce`.
namespace cnnbench {

/// Its entry in a submission. No node has a space in its name.
constexpr auto kFabricEntry = "the fabric";

/// Nothing if the matrix has neither probe. Throws an `InputError` if its filters leave no such
/// cell.
std::optional<BatchJob> plan_fabric_job(const fs::path& path, const Matrix& matrix,
                                        const Overrides& overrides, const BatchJob& of_node);

/// Moves the rates that are expected of these two probes out of `expect`.
Expectations take_fabric_expectations(Expectations& expect);

/// Gives the nodes that took part what these results say of their links, in place of any earlier
/// word.
void add_link_faults(const std::vector<Result>& fabric, std::vector<NodeRecord>& nodes);

/// Why the fabric as a whole does not pass: cells that are not `ok`, and rates that are missed.
std::vector<std::string> fabric_faults(const std::vector<Result>& fabric,
                                       const Expectations& expect);

}  // namespace cnnbench
