#include <iostream>

#include "base/fold.hpp"
#include "cli/command.hpp"
#include "cli/flag_values.hpp"
#include "engine/graph/graph_json.hpp"
#include "engine/graph/parameters.hpp"
#include "engine/models/catalogue.hpp"
#include "results/folder/sheet.hpp"
#include "run/matrix/network.hpp"
#include "schema/facts.hpp"

namespace cnnbench {
namespace {

Json summaries(const std::vector<Cell>& models) {
  Json list = Json::array();
  for (const Cell& model : models) {
    const Graph graph = graph_of(model);
    const ModelAccount& account = network_of(model).account;
    list.push_back({{"name", graph.name},
                    {"image_size", encode(account.image_size)},
                    {"parameters", count_trainable(graph)},
                    {"forward_macs", forward_macs(graph)},
                    {"default_batch", default_batch(model)},
                    {"sequence_length", encode(account.sequence_length)},
                    {"unit", account.unit}});
  }
  return list;
}

Sheet summary_sheet(const Json& list) {
  Sheet sheet(1);
  for (const auto& entry : list.at(0).items()) sheet[0].push_back(entry.key());
  for (const Json& model : list) {
    auto& row = sheet.emplace_back();
    for (const Json& value : model) row.push_back(value.is_null() ? "-" : value_text(value));
  }
  return sheet;
}

Sheet layer_sheet(const Graph& graph) {
  Sheet sheet{{"node", "op", "inputs", "kernel", "stride", "output", "forward_macs"}};
  for (const Node& node : graph.nodes) {
    const Window& window = node.window;
    const auto pair = [&](int Axis::*size) {
      return node.has_window() ? fmt::format("{}x{}", window.rows.*size, window.columns.*size) : "";
    };
    const auto inputs = each(node.inputs, [](int input) { return std::to_string(input); });
    sheet.push_back(
        {std::to_string(sheet.size() - 1), name_of(node.op), join(inputs, ","), pair(&Axis::kernel),
         pair(&Axis::stride),
         fmt::format("{}x{}x{}", node.output.height, node.output.width, node.output.channels),
         std::to_string(forward_macs(graph, node))});
  }
  return sheet;
}

int models(const Arguments& arguments) {
  const auto name = arguments.value("MODEL");
  std::vector<Cell> chosen;
  for (const Model& model : all_models()) chosen.push_back({.model = model.name});
  if (name) chosen.resize(1);
  if (name) choose_model(chosen[0], *name);
  for (const char* key : {"image_size", "num_classes", "sequence_length"}) {
    const auto size = arguments.value(key);
    if (size && !name) throw InputError("--{} needs one model", key);
    if (!size) continue;
    if (const auto note = set_from_flag(find_swept_key(key), *size, chosen[0]))
      std::cerr << *note << '\n';
  }
  if (arguments.on("graph")) {
    if (!name || arguments.on("json")) throw InputError("--graph needs one model, and no --json");
    std::cout << json_document(graph_to_json(graph_of(chosen[0])));
  } else if (arguments.on("json")) {
    std::cout << json_document(summaries(chosen));
  } else {
    if (name) std::cout << to_text(layer_sheet(graph_of(chosen[0]))) << '\n';
    std::cout << to_text(summary_sheet(summaries(chosen)));
  }
  return kExitOk;
}

}  // namespace

Command models_command() {
  return {
      "models",
      "List the models, or the layers of one",
      {{"MODEL", kPositional, "A model's name, or a graph file"},
       flag_with("image_size", "N", "The images' height and width (default: the model's own)"),
       flag_with("num_classes", "N", "The classes, or the vocabulary (default: the model's own)"),
       flag_with("sequence_length", "N", "The tokens in a sequence (default: the model's own)"),
       {"json", kSwitch, "Print the list as JSON"},
       {"graph", kSwitch, "Print the model's graph as JSON, as workers get it"}},
      models,
      {"cnnbench models", "cnnbench models resnet50 --image_size 128"}};
}

}  // namespace cnnbench
