#pragma once

#include "schema/cell.hpp"
#include "schema/result.hpp"

namespace cnnbench {

/// Names the component, and empties the fields that are about training.
void describe_probe(const Cell& cell, Result& result);

/// Adds what a probe gives beside its rate, to a result that is `ok`.
void add_probe_figures(const Cell& cell, Result& result);

}  // namespace cnnbench
