#include <iostream>

#include "base/process.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "cli/matrix_file.hpp"
#include "results/folder/sheet.hpp"
#include "run/campaign/tuning.hpp"
#include "run/matrix/matrix.hpp"
#include "run/matrix/network.hpp"
#include "run/slurm/allocation.hpp"
#include "schema/result.hpp"

namespace cnnbench {
namespace {

Sheet trial_sheet(const std::vector<Trial>& trials, double one_core, const std::string& unit) {
  Sheet sheet{{"cores", "ranks", "intra", "inter", "allocator", unit, "speed-up", ""}};
  for (const auto& [cell, allocator, rate, outcome, own_unit] : trials) {
    const DeviceChoice& device = cell.device;
    sheet.push_back(
        {std::to_string(device.count()), std::to_string(device.ranks()),
         std::to_string(device.threads.intra_threads), std::to_string(device.threads.inter_threads),
         allocator.empty() ? "default" : allocator, rate > 0 ? format_figure(rate) : "-",
         rate > 0 && one_core > 0 ? fmt::format("{:.2f}", rate / one_core) : "-", outcome});
  }
  return sheet;
}

std::string advice(const Cell& best) {
  const DeviceChoice& device = best.device;
  Json toolchain = toolchain_to_json(best.toolchain);
  toolchain.erase("threads");
  std::string text = fmt::format(
      "# In a matrix\ndevices:\n  - {{device: cpu, cores: {}, ranks_per_node: {}, intra_threads: "
      "{}, inter_threads: {}}}\ntoolchains:\n  {}: {}\n\n# In a shell\nexport OMP_NUM_THREADS={}\n",
      device.count(), device.ranks(), device.threads.intra_threads, device.threads.inter_threads,
      Json(best.toolchain.name).dump(), toolchain.dump(), device.threads.intra_threads);
  if (best.toolchain.engine == Engine::kTensorFlow) {
    text += fmt::format("export TF_NUM_INTRAOP_THREADS={} TF_NUM_INTEROP_THREADS={}\n",
                        device.threads.intra_threads, device.threads.inter_threads);
  }
  for (const auto& [name, value] : best.toolchain.env)
    text += fmt::format("export {}={}\n", name, Json(value).dump());
  return text;
}

int tune(const Arguments& arguments) {
  slurm::enter_allocation();
  const Machine machine = this_machine();
  const std::string model = arguments.all("MODEL").at(0);
  const auto matrix = arguments.value("matrix");
  std::vector<Cell> cells(1);
  choose_model(cells[0], model);
  refuse_probe(cells[0]);
  if (matrix)
    cells = read_matrix(find_matrix(*matrix),
                        {{"models=" + model, "devices=cpu", "exclude=[]", "probes=[]"},
                         arguments.all("only")},
                        machine)
                .cells;
  std::set<std::string> done;
  catch_stop_signals();
  for (Cell& cell : cells) {
    if (!done.insert(cell.toolchain.name).second) continue;
    cell.num_batches = arguments.integer("num_batches", 5, 1, 1'000'000);
    cell.num_warmup_batches = 2;
    cell.duration = 0;
    cell.target = {};
    cell.recipe.batch_size = arguments.integer(
        "batch_size", cell.recipe.batch_size == kLargestBatch ? 32 : cell.recipe.batch_size, 1,
        1'000'000);
    cell.toolchain.inherits_threads = false;
    const Tuning tuning = tune_cell(cell, machine);
    const std::string unit = unit_in_words(tuning.best.unit);
    std::cout << fmt::format("{} with {}, at batch {} for each rank\n{}\n{}\nBest: {} {}\n{}\n",
                             model, cell.toolchain.name, cell.recipe.batch_size,
                             to_text(trial_sheet(tuning.curve, tuning.curve[0].rate, unit)),
                             to_text(trial_sheet(tuning.others, tuning.curve[0].rate, unit)),
                             format_figure(tuning.best.rate), unit, advice(tuning.best.cell));
  }
  return kExitOk;
}

}  // namespace

Command tune_command() {
  return {
      "tune",
      "Search for the best threads, ranks and allocator",
      {{"MODEL", kPositional, "The model to train", true},
       flag_with("matrix", "MATRIX", "Tune each toolchain of this matrix (default: this build)"),
       flag_with("only", "KEY=VALUE", "Tune only this toolchain of it", kRepeated),
       flag_with("batch_size", "N", "The batch of each rank (default: the matrix's, or 32)"),
       flag_with("num_batches", "N", "Timed steps in each trial (default: 5)")},
      tune,
      {"cnnbench tune resnet50",
       "cnnbench tune resnet50 --matrix matrix.yaml --only toolchain=pytorch"}};
}

}  // namespace cnnbench
