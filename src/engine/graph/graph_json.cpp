#include "engine/graph/graph_json.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "base/names.hpp"

namespace cnnbench {
namespace {

constexpr int kLargestSize = 1 << 24;

Json node_to_json(const Node& node) {
  Json json{{"op", name_of(node.op)}, {"inputs", node.inputs}};
  if (node.has_window()) {
    const auto& [rows, columns] = node.window;
    json["kernel"] = {rows.kernel, columns.kernel};
    json["stride"] = {rows.stride, columns.stride};
    json["pad"] = {rows.pad_before, rows.pad_after, columns.pad_before, columns.pad_after};
  }
  for (const auto& [key, type, least] : node.op->attributes) {
    const double value = node.attribute(key);
    json[key] = type == Attribute::kFlag    ? Json(value != 0)
                : type == Attribute::kCount ? Json(static_cast<int>(value))
                                            : Json(value);
  }
  json["output"] = {node.output.height, node.output.width, node.output.channels};
  return json;
}

[[noreturn]] void refuse(const Json& json, const char* key, std::string_view wanted) {
  throw Error("\"{}\" must be {}{}", key, wanted,
              json.contains(key) ? ", not " + quote(json[key].dump()) : "");
}

/// Python's division gives `48.0`.
bool is_whole(const Json& value) {
  return value.is_number() && value.get<double>() == std::floor(value.get<double>());
}

/// `count` is 0 for any number of them.
std::vector<int> integers(const Json& json, const char* key, std::size_t count) {
  const Json list = json.value(key, Json());
  const auto fits = [](const Json& item) {
    return is_whole(item) && item >= 0 && item <= kLargestSize;
  };
  if (!list.is_array() || (count > 0 && list.size() != count) ||
      !std::all_of(list.begin(), list.end(), fits))
    refuse(json, key,
           fmt::format("a list of {}whole numbers up to {}",
                       count > 0 ? fmt::format("{} ", count) : "", kLargestSize));
  return list;
}

double read_attribute(const Json& json, const Attribute& attribute) {
  const auto& [key, type, least] = attribute;
  const Json value = json.value(key, Json());
  if (type == Attribute::kFlag && !value.is_boolean()) refuse(json, key, "true or false");
  if (type == Attribute::kFraction && (!value.is_number() || value < least || value >= 1))
    refuse(json, key, fmt::format("a number from {} to below 1", least));
  if (type == Attribute::kCount && (!is_whole(value) || value < least || value > kLargestSize))
    refuse(json, key, fmt::format("a whole number from {} to {}", least, kLargestSize));
  return value.is_boolean() ? static_cast<double>(value.get<bool>()) : value.get<double>();
}

const Op* parse_op(const std::string& text) {
  std::vector<std::string> names;
  for (const auto& [name, op] : all_ops()) {
    if (!op->internal) names.emplace_back(name);
  }
  return find_op(names[find_name("operation", text, names)]);
}

Node node_from_json(const Json& json) {
  if (!json.is_object() || !json.value("op", Json()).is_string())
    throw Error("it must be an object with an \"op\"");
  Node node{.op = parse_op(json["op"].get<std::string>()), .inputs = integers(json, "inputs", 0)};
  for (const Attribute& attribute : node.op->attributes) node.attributes[attribute.key] = 0;
  const Json known = node_to_json(node);
  std::vector<std::string> keys;
  for (const auto& entry : known.items()) keys.push_back(entry.key());
  for (const auto& entry : json.items()) {
    if (!known.contains(entry.key()))
      throw Error("unknown key {}; {}", quote(entry.key()), suggest(entry.key(), keys));
  }
  if (json.contains("output") || node.op->needs_output) {
    const std::vector<int> output = integers(json, "output", 3);
    node.output = {{output[0], output[1], output[2]}};
  }
  if (node.has_window()) {
    const std::vector<int> kernel = integers(json, "kernel", 2);
    const std::vector<int> stride = integers(json, "stride", 2);
    const std::vector<int> pad = integers(json, "pad", 4);
    node.window = {{kernel[0], stride[0], pad[0], pad[1]}, {kernel[1], stride[1], pad[2], pad[3]}};
  }
  for (const Attribute& attribute : node.op->attributes)
    node.attributes[attribute.key] = read_attribute(json, attribute);
  return node;
}

void append_node(Graph& graph, const Json& json) {
  const std::string where = fmt::format("{}: node {}", graph.name, graph.nodes.size());
  Node node;
  try {
    node = node_from_json(json);
  } catch (const Error& error) {
    throw InputError("{}: {}", where, error.what());
  }
  const TensorType shape = graph.nodes[graph.append(node)].output;
  if (json.contains("output") && shape != node.output) {
    throw InputError("{} ({}): its output is [{},{},{}], not {}", where, name_of(node.op),
                     shape.height, shape.width, shape.channels, json["output"].dump());
  }
}

}  // namespace

Json graph_to_json(const Graph& graph) {
  Json nodes = Json::array();
  for (const Node& node : graph.nodes) nodes.push_back(node_to_json(node));
  return {{"name", graph.name}, {"nodes", nodes}};
}

Graph graph_from_json(const Json& json, const std::string& name) {
  Graph graph{name, {}};
  if (!json.is_object() || !json.contains("nodes") || !json["nodes"].is_array() ||
      json["nodes"].empty())
    throw InputError("{}: a graph must be an object with a list of \"nodes\"", name);
  for (const Json& node : json["nodes"]) append_node(graph, node);
  if (!graph.nodes.back().output.is_flat() && !graph.nodes.back().op->gives_loss) {
    throw InputError(
        "{}: node {}, the last, must give a flat vector of logits, or be an unembedding", name,
        graph.nodes.size() - 1);
  }
  return graph;
}

std::string graph_hash(const Graph& graph) {
  std::uint64_t hash = 0xCBF29CE484222325ULL;  // FNV-1a
  for (const char c : graph_to_json(graph).dump(-1, ' ', true)) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3ULL;
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace cnnbench
