#pragma once

#include "base/variables.hpp"
#include "engine/graph/graph.hpp"
#include "schema/accounts.hpp"
#include "schema/cell.hpp"

namespace cnnbench {

/// Sets the model to one of the catalogue, to a graph file, whose name ends in `.json`, to the
/// user's own, or to a probe.
void choose_model(Cell& cell, std::string_view text);

/// Throws an `InputError` where only a model will do.
void refuse_probe(const Cell& cell);

/// What `choose_model` takes to choose it again, from any folder.
std::string model_text(const Cell& cell);

bool is_in_catalogue(const Cell& cell);

/// The cell's network, at its sizes. A misfit is an `InputError`, as is the user's own model.
Graph graph_of(const Cell& cell);

/// What is known of a cell's model before it runs.
struct Network {
  ModelAccount account;  ///< its unit is empty if only the worker can tell
  std::string hash;
  double forward_macs = 0;  ///< 0 for the user's own model
};

/// It is kept, since building a graph takes longer than all else that describes a cell.
const Network& network_of(const Cell& cell);

/// The unit of the model's rate, whatever its sizes; empty if only the worker can tell.
std::string unit_of(const Cell& cell);

/// Whether the key is a size that the cell's model lacks, as images lack a `sequence_length`.
bool lacks_size(const Cell& cell, std::string_view key);

/// What `train` takes for `--batch_size=0`.
int default_batch(const Cell& cell);

}  // namespace cnnbench
