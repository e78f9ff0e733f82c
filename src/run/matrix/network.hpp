#pragma once

#include "base/variables.hpp"
#include "engine/graph/graph.hpp"
#include "schema/cell.hpp"

namespace cnnbench {

/// Sets the model to one of the catalogue, or to a graph file, whose name ends in `.json`.
void choose_model(Cell& cell, std::string_view text);

/// The cell's network, at its image size and number of classes. A misfit is an `InputError`.
Graph graph_of(const Cell& cell);

/// What `train` takes for `--batch_size=0`.
int default_batch(const Cell& cell);

}  // namespace cnnbench
