#include "run/matrix/network.hpp"

#include <map>

#include "engine/graph/graph_json.hpp"
#include "engine/models/catalogue.hpp"
#include "engine/plan/plan.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

Graph read_graph(const fs::path& path) {
  constexpr std::size_t kMostBytes = std::size_t{4} << 20U;
  std::string text = read_input_file(path, kMostBytes);
  const auto shallow = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > 8) throw InputError("{}: this nests too deeply for a graph", path.string());
    return true;
  };
  try {
    Graph graph = graph_from_json(Json::parse(text, shallow), path.string());
    make_plan(graph, {}, {});
    graph.name = read_name("a graph file's name", path.filename().string());
    return graph;
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw InputError("{}: {}", path.string(), what.substr(what.find(']') + 2, 200));
  }
}

/// A file is read once, so that all cells of a run have one network.
const Graph& graph_in(const fs::path& path) {
  static std::map<fs::path, Graph> graphs;
  if (!graphs.contains(path)) graphs[path] = read_graph(path);
  return graphs[path];
}

Graph refit(const Graph& graph, int image_size, int classes) {
  std::vector<Node> nodes = graph.nodes;
  if (image_size > 0) nodes.front().output.height = nodes.front().output.width = image_size;
  if (classes > 0) nodes.back().output.channels = classes;
  Graph fitted{graph.name, {}};
  for (const Node& node : nodes) fitted.append(node);
  if (fitted.nodes.back().output != Shape{1, 1, classes > 0 ? classes : graph.classes()}) {
    throw InputError("{}: node {}, the last, does not adapt to image_size and num_classes",
                     graph.name, nodes.size() - 1);
  }
  return fitted;
}

}  // namespace

void choose_model(Cell& cell, std::string_view text) {
  cell.graph_file = to_lower(text).ends_with(".json") ? expand_path(text) : fs::path();
  cell.model = cell.graph_file.empty() ? find_model(text).name : graph_in(cell.graph_file).name;
}

Graph graph_of(const Cell& cell) {
  if (cell.graph_file.empty())
    return find_model(cell.model).build(cell.image_size, cell.num_classes);
  return refit(graph_in(cell.graph_file), cell.image_size, cell.num_classes);
}

int default_batch(const Cell& cell) {
  return cell.graph_file.empty() ? find_model(cell.model).default_batch : Recipe().batch_size;
}

}  // namespace cnnbench
