#pragma once

#include <string>

#include "base/json.hpp"
#include "engine/graph/graph.hpp"

namespace cnnbench {

Json graph_to_json(const Graph& graph);
/// Any fault is an `InputError` that names the node.
Graph graph_from_json(const Json& json, const std::string& name);

/// Identifies the network, so that a worker can show that it built the one it was given.
std::string graph_hash(const Graph& graph);

}  // namespace cnnbench
