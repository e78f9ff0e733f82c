#pragma once

#include "schema/cell.hpp"
#include "schema/result.hpp"

namespace cnnbench {

/// Adds the nodes' power, what it covers, and the energy of a sample and of the matrix's `job`, to
/// a result that has its rate, `gpu_watts` and `hours_to_train`. A sample has `per_sample` of what
/// the rate counts.
void add_energy(const Cell& cell, std::int64_t per_sample, Result& result);

}  // namespace cnnbench
