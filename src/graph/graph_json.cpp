#include "graph/graph_json.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace cnnbench {
namespace {

Json node_to_json(const Node& node) {
  Json json{{"op", name_of(node.op)}, {"inputs", node.inputs}};
  if (node.has_window()) {
    const auto& [rows, columns] = node.window;
    json["kernel"] = {rows.kernel, columns.kernel};
    json["stride"] = {rows.stride, columns.stride};
    json["pad"] = {rows.pad_before, rows.pad_after, columns.pad_before, columns.pad_after};
  }
  if (node.op == Op::kConv || node.op == Op::kDense) json["bias"] = node.bias;
  if (node.op == Op::kBatchNorm) {
    json["scale"] = node.scale;
    json["epsilon"] = node.epsilon;
  }
  if (node.op == Op::kDropout) json["rate"] = node.rate;
  json["output"] = {node.output.height, node.output.width, node.output.channels};
  return json;
}

Axis axis_from_json(const Json& json, std::size_t axis) {
  return {json.at("kernel").at(axis), json.at("stride").at(axis), json.at("pad").at(2 * axis),
          json.at("pad").at(2 * axis + 1)};
}

Node node_from_json(const Json& json) {
  const Json& output = json.at("output");
  Node node{.op = parse_name<Op>(json.at("op").get<std::string>()),
            .inputs = json.at("inputs").get<std::vector<int>>(),
            .output = {output.at(0), output.at(1), output.at(2)},
            .bias = json.value("bias", false),
            .scale = json.value("scale", false),
            .epsilon = json.value("epsilon", 0.0),
            .rate = json.value("rate", 0.0)};
  if (node.has_window()) node.window = {axis_from_json(json, 0), axis_from_json(json, 1)};
  return node;
}

}  // namespace

Json graph_to_json(const Graph& graph) {
  Json nodes = Json::array();
  for (const Node& node : graph.nodes) nodes.push_back(node_to_json(node));
  return {{"name", graph.name}, {"nodes", nodes}};
}

Graph graph_from_json(const Json& json) {
  Graph graph{json.at("name"), {}};
  for (const Json& node : json.at("nodes")) graph.append(node_from_json(node));
  if (graph.nodes.empty() || graph.nodes.back().output.pixels() != 1) {
    throw InputError("{}: the last node must give a flat vector of logits", graph.name);
  }
  return graph;
}

std::string graph_hash(const Graph& graph) {
  std::uint64_t hash = 0xCBF29CE484222325ULL;  // FNV-1a
  for (const char c : graph_to_json(graph).dump()) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3ULL;
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace cnnbench
