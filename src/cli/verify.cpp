#include <iostream>
#include <set>

#include "base/process.hpp"
#include "cli/command.hpp"
#include "cli/matrix_file.hpp"
#include "cli/thread_options.hpp"
#include "engine/graph/parameters.hpp"
#include "engine/models/catalogue.hpp"
#include "results/folder/sheet.hpp"
#include "run/campaign/progress.hpp"
#include "run/campaign/verification.hpp"
#include "run/matrix/keys.hpp"
#include "run/matrix/matrix.hpp"
#include "run/matrix/network.hpp"
#include "run/slurm/allocation.hpp"

namespace cnnbench {
namespace {

std::vector<Cell> cells_from_matrix(const Arguments& arguments, const fs::path& path,
                                    const Machine& machine) {
  if (read_thread_options(arguments) != ThreadRequest{}) {
    throw InputError("with --matrix, threads come from the matrix's devices");
  }
  if (arguments.value("ranks"))
    throw InputError("with --matrix, ranks come from the matrix's devices");
  Overrides overrides;
  if (const auto models = arguments.all("MODEL"); !models.empty()) {
    overrides.set.push_back("models=" + join(models, ","));
  }
  if (const auto device = arguments.value("device")) overrides.only.push_back("device=" + *device);
  std::vector<Cell> cells = read_matrix(path, overrides, machine).cells;
  if (std::erase_if(cells, [](const Cell& cell) { return cell.probe() != nullptr; }) > 0 &&
      cells.empty())
    throw InputError("{} has only probes, and `verify` checks models", path.string());
  return cells;
}

std::vector<Cell> cells_from_flags(const Arguments& arguments, const Machine& machine) {
  const Device device = parse_name<Device>(arguments.value("device").value_or("cpu"));
  const int ranks = arguments.integer("ranks", 1, 1, kMostThreads);
  const int on_cores = device == Device::kCpu ? ranks : 1;
  Cell cell{
      .device = {.device = device,
                 .threads = complete(read_thread_options(arguments), part_of(machine, 0, on_cores)),
                 .gpus = ranks,
                 .ranks_per_node = on_cores}};
  cell.device.label =
      fmt::format("{}x{}", device == Device::kCpu ? "CPU" : "GPU", cell.device.count());
  std::vector<Cell> cells;
  for (const std::string& name : arguments.all("MODEL"))
    choose_model(cells.emplace_back(cell), name);
  if (!cells.empty()) return cells;
  // In float64 these would need up to 50 GB, and they only repeat the layers of smaller ones.
  constexpr std::int64_t kMostParameters = 200'000'000;
  std::vector<std::string> large;
  for (const Model& model : all_models()) {
    if (count_trainable(model.build()) > kMostParameters) {
      large.push_back(model.name);
    } else {
      choose_model(cells.emplace_back(cell), model.name);
    }
  }
  std::cerr << fmt::format("The largest models are verified only if you name them: {}\n",
                           join(large, ", "));
  return cells;
}

/// One for each combination that changes the reference step.
std::vector<Cell> cells_to_verify(const Arguments& arguments, const Machine& machine) {
  const auto matrix = arguments.value("matrix");
  std::vector<Cell> cells;
  std::set<std::vector<std::string>> seen;
  for (Cell& cell : matrix ? cells_from_matrix(arguments, find_matrix(*matrix), machine)
                           : cells_from_flags(arguments, machine)) {
    refuse_probe(cell);
    cell.recipe.batch_size = kTableBatchSize;
    cell.recipe.seed = 0;
    if (cell.device.ranks() == 1) cell.variable_update = {};
    for (const char* key : {"batch_size", "precision", "kernels", "image_size", "num_classes",
                            "sequence_length", "seed"}) {
      if (const auto text = arguments.value(key); text && !lacks_size(cell, key))
        find_swept_key(key).set(cell, *text);
    }
    if (cell.recipe.batch_size == kLargestBatch)
      throw InputError("--batch_size needs a number here");
    std::vector<std::string> step{cell.device.label, cell.toolchain.name};
    for (const Setting& setting : swept_keys()) {
      if (setting.has(kVerified)) step.push_back(setting.show(cell));
    }
    if (seen.insert(step).second) {
      network_of(cell);  // refuses a size that does not fit
      cells.push_back(cell);
    }
  }
  return cells;
}

constexpr std::array kShown{Deviation::What::kOutput, Deviation::What::kGradient,
                            Deviation::What::kUpdate};

Json to_json(const Cell& cell, const Verification& result) {
  Json json{{"model", cell.model},
            {"ok", result.ok()},
            {"toolchain", cell.toolchain.name},
            {"label", cell.device.label},
            {"precision", name_of(cell.recipe.precision)},
            {"kernels", name_of(cell.recipe.kernels)},
            {"batch_size", cell.recipe.batch_size},
            {"reason", result.reason},
            {"loss", result.values ? Json(result.values->loss) : Json()},
            {"gradient_norms", result.values.value_or(StepValues{}).gradient_norms},
            {"seed", cell.recipe.seed},
            {"ranks", result.ranks},
            {"numa_parts", result.numa_parts},
            {"variable_update", result.ranks > 1 ? Json(name_of(cell.variable_update)) : Json()},
            {"node", result.node ? Json(*result.node) : Json()},
            {"warnings", result.warnings}};
  if (const auto& errors = result.errors) {
    json["errors"] = {{"loss", errors->loss},
                      {"median_norm", errors->median_norm},
                      {"worst_norm", errors->worst_norm}};
  }
  for (const Deviation::What what : kShown) {
    if (result.largest.contains(what)) json["errors"][name_of(what)] = result.largest.at(what);
  }
  return json;
}

std::vector<std::string> to_row(const Cell& cell, const Verification& result) {
  const auto error = [&](double Errors::*member) {
    return result.errors ? fmt::format("{:.1e}", *result.errors.*member) : "-";
  };
  std::vector<std::string> row{cell.model,
                               cell.toolchain.name,
                               cell.device.label,
                               name_of(cell.recipe.precision),
                               name_of(cell.recipe.kernels),
                               result.values ? fmt::format("{:.6f}", result.values->loss) : "-",
                               error(&Errors::loss),
                               error(&Errors::median_norm),
                               error(&Errors::worst_norm)};
  for (const Deviation::What what : kShown)
    row.push_back(result.largest.contains(what) ? fmt::format("{:.1e}", result.largest.at(what))
                                                : "-");
  row.push_back(!result.ok()              ? "FAILED: " + result.reason
                : result.warnings.empty() ? "ok"
                                          : "ok, in part");
  return row;
}

int verify(const Arguments& arguments) {
  slurm::enter_allocation();
  const Machine machine = this_machine();
  const std::vector<Cell> cells = cells_to_verify(arguments, machine);
  const bool as_json = arguments.on("json");
  catch_stop_signals();
  Json list = Json::array();
  Sheet sheet{{"model", "toolchain", "device", "precision", "kernels", "loss", "loss error",
               "median norm error", "worst norm error", "output", "gradient", "update", "verdict"}};
  bool all_ok = true;
  {
    Verifier verifier(machine, arguments.value("ranks").has_value());
    Progress progress(static_cast<double>(cells.size()));
    for (const Cell& cell : cells) {
      throw_if_stopped();
      progress.begin(
          fmt::format("[{}/{}] verifying {}", list.size() + 1, cells.size(), cell.model));
      const Verification result = verifier.verify(cell);
      progress.advance(1);
      for (const std::string& warning : result.warnings)
        progress.say(fmt::format("{}: warning: {}", cell.model, warning));
      if (!result.ok()) progress.say(fmt::format("{}: {}", cell.model, result.reason));
      all_ok = all_ok && result.ok();
      list.push_back(to_json(cell, result));
      sheet.push_back(to_row(cell, result));
    }
  }
  std::cout << (as_json ? json_document(list) : to_text(sheet));
  return all_ok ? kExitOk : kExitNotOk;
}

}  // namespace

Command verify_command() {
  return {"verify",
          "Check the outputs, gradients and updates of training against float64",
          with_thread_options(
              {{"MODEL", kPositionals,
                "Models to check (default: all but the largest, or the matrix's)"},
               flag_with("device", choices_of<Device>(),
                         "What computes (default: cpu, or the matrix's)"),
               flag_with("precision", choices_of<Precision>(),
                         "The number format (default: fp32, or the matrix's)"),
               flag_with("kernels", choices_of<Kernels>(),
                         "The engine's own, or oneDNN's and cuDNN's (default: tuned)"),
               flag_with("batch_size", "N", "The batch of each rank (default: 4)"),
               flag_with("image_size", "N",
                         "Smaller images are quicker (default: 224, 128 for ViT, or as in "
                         "tf_cnn_benchmarks)"),
               flag_with("sequence_length", "N",
                         "Of a language model (default: 64, or a graph file's own)"),
               flag_with("num_classes", "N",
                         "The classes, or the vocabulary (default: the model's own)"),
               flag_with("seed", "N", "Of the images and the weights (default: 0)"),
               flag_with("ranks", "N", "Also train on so many ranks, or GPUs, of this node"),
               flag_with("matrix", "MATRIX",
                         "Check a matrix's toolchains, devices, ranks and precisions"),
               {"json", kSwitch, "Print JSON"}}),
          verify,
          {"cnnbench verify lenet", "cnnbench verify resnet50 --device gpu --precision bf16",
           "cnnbench verify --matrix matrix.yaml"}};
}

}  // namespace cnnbench
