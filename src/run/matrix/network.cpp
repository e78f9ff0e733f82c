#include "run/matrix/network.hpp"

#include <map>

#include "engine/graph/graph_json.hpp"
#include "engine/models/catalogue.hpp"
#include "engine/plan/plan.hpp"
#include "run/matrix/user_model.hpp"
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

/// A file is read once here too. The sizes count, since they would in a graph's hash.
std::string hash_of_user_model(const Cell& cell) {
  constexpr std::size_t kMostBytes = std::size_t{16} << 20U;
  static std::map<fs::path, std::string> hashes;
  const UserModel model = parse_user_model(cell.user_model).value();
  std::string what = model.name;
  if (!model.source.empty()) {
    if (!hashes.contains(model.source))
      hashes[model.source] = fingerprint(read_input_file(model.source, kMostBytes));
    const bool has_function = model.source.extension() == ".py";
    what = hashes[model.source] + (has_function ? what.substr(what.rfind(':')) : "");
  }
  return fingerprint(
      fmt::format("{} {} {} {}", what, cell.image_size, cell.num_classes, cell.sequence_length));
}

Graph refit(const Graph& graph, const Cell& cell) {
  const int classes = cell.num_classes > 0 ? cell.num_classes : graph.classes();
  std::vector<Node> nodes = graph.nodes;
  TensorType& input = nodes.front().output;
  if (graph.reads_tokens()) {
    if (cell.sequence_length > 0) input.width = cell.sequence_length;
    if (cell.num_classes > 0) nodes.front().attributes["vocabulary"] = classes;
  } else if (cell.image_size > 0) {
    input.height = input.width = cell.image_size;
  }
  nodes.back().output.channels = classes;
  Graph fitted{graph.name, {}};
  for (const Node& node : nodes) fitted.append(node);
  if (fitted.classes() != classes ||
      fitted.nodes.back().output.is_flat() != graph.nodes.back().output.is_flat()) {
    throw InputError("{}: node {}, the last, does not adapt to {} and num_classes", graph.name,
                     nodes.size() - 1, graph.reads_tokens() ? "sequence_length" : "image_size");
  }
  return fitted;
}

Network describe_network(const Cell& cell) {
  ModelAccount account{.unit = unit_of(cell)};
  if (cell.probe() != nullptr) return {account, ""};
  if (!cell.user_model.empty()) return {account, hash_of_user_model(cell)};
  const Graph graph = graph_of(cell);
  account.num_classes = graph.classes();
  if (graph.reads_tokens()) {
    account.sequence_length = account.per_sample = graph.image().width;
  } else {
    account.image_size = graph.image().height;
  }
  return {account, graph_hash(graph), static_cast<double>(forward_macs(graph))};
}

}  // namespace

void choose_model(Cell& cell, std::string_view text) {
  const std::optional<UserModel> own = parse_user_model(text);
  cell.user_model = own ? own->text : "";
  cell.graph_file = !own && to_lower(text).ends_with(".json") ? expand_path(text) : fs::path();
  if (own) {
    cell.model = own->name;
    hash_of_user_model(cell);  // refuses a file that cannot be read
  } else if (const Probe* probe = find_probe(fold_name(text))) {
    cell.model = probe->name;
  } else {
    cell.model = cell.graph_file.empty() ? find_model(text).name : graph_in(cell.graph_file).name;
  }
}

void refuse_probe(const Cell& cell) {
  if (cell.probe() != nullptr)
    throw InputError("{0} is a probe and no model; a matrix runs it with `probes: [{0}]`",
                     cell.model);
}

std::string model_text(const Cell& cell) {
  if (is_in_catalogue(cell)) return cell.model;
  return cell.graph_file.empty() ? cell.user_model : cell.graph_file.string();
}

bool is_in_catalogue(const Cell& cell) {
  return cell.graph_file.empty() && cell.user_model.empty();
}

Graph graph_of(const Cell& cell) {
  refuse_probe(cell);
  if (!cell.user_model.empty()) {
    throw InputError(
        "{} is written for PyTorch and has no graph; name it in a matrix whose toolchain has "
        "`engine: pytorch`, and use `cnnbench run`",
        quote(cell.model));
  }
  if (!is_in_catalogue(cell)) return refit(graph_in(cell.graph_file), cell);
  return find_model(cell.model).build(cell.image_size, cell.num_classes, cell.sequence_length);
}

const Network& network_of(const Cell& cell) {
  static std::map<std::tuple<std::string, int, int, int>, Network> known;
  const std::tuple key{model_text(cell), cell.image_size, cell.num_classes, cell.sequence_length};
  if (!known.contains(key)) known.emplace(key, describe_network(cell));
  return known.at(key);
}

std::string unit_of(const Cell& cell) {
  if (cell.probe() != nullptr) return cell.probe()->unit;
  if (!cell.user_model.empty())
    return parse_user_model(cell.user_model).value().takes_images ? kImagesPerSecond : "";
  const bool tokens = is_in_catalogue(cell) ? find_model(cell.model).sequence_length > 0
                                            : graph_in(cell.graph_file).reads_tokens();
  return tokens ? kTokensPerSecond : kImagesPerSecond;
}

bool lacks_size(const Cell& cell, std::string_view key) {
  if (key == "probe_mb") return cell.probe() == nullptr;
  if (key == "image_size") return unit_of(cell) == kTokensPerSecond;
  return key == "sequence_length" && unit_of(cell) == kImagesPerSecond;
}

int default_batch(const Cell& cell) {
  return is_in_catalogue(cell) ? find_model(cell.model).default_batch : Recipe().batch_size;
}

}  // namespace cnnbench
