#include <iostream>

#include "base/process.hpp"
#include "cli/command.hpp"
#include "cli/matrix_file.hpp"
#include "cli/matrix_notes.hpp"
#include "cli/metrics.hpp"
#include "cli/output_files.hpp"
#include "cli/summary.hpp"
#include "results/compare/output.hpp"
#include "results/folder/cell_cases.hpp"
#include "run/campaign/campaign.hpp"
#include "run/campaign/result_folder.hpp"
#include "run/launch/ranks.hpp"
#include "run/launch/script.hpp"
#include "run/slurm/acceptance.hpp"
#include "run/slurm/allocation.hpp"

namespace cnnbench {
namespace {

void list_cells(const std::vector<Cell>& cells, const Machine& machine) {
  for (const Cell& cell : cells) {
    const auto count = [](int value, const char* word) {
      return value > 0 ? std::to_string(value) : word;
    };
    const std::string work =
        cell.probe() != nullptr
            ? "a probe"
            : fmt::format("batch {}, {}, {}", count(cell.recipe.batch_size, "max"),
                          name_of(cell.recipe.precision), name_of(cell.recipe.mode));
    std::cout << fmt::format("== {}: {}, {} batches\n", cell.name, work,
                             count(cell.num_batches, "auto"));
    try {
      std::cout << (has_several_processes(cell) ? ranks_script(cell, machine) : "")
                << prepare(cell, machine).script << '\n';
    } catch (const UnavailableError& error) {
      std::cout << "unavailable: " << error.what() << "\n\n";
    }
  }
  std::cerr << fmt::format("{}; nothing was run\n", counted(std::ssize(cells), "cell"));
}

/// Keeps what `report` shows under Scripts.
void keep_sources(const Arguments& arguments, const Matrix& matrix, const fs::path& folder) {
  std::string header;
  for (const char* flag : {"set", "only"}) {
    for (const std::string& value : arguments.all(flag))
      header += fmt::format("# --{} {}\n", flag, quote(value));
  }
  write_file(folder / "matrix.yaml",
             matrix.text + (matrix.text.ends_with('\n') ? "" : "\n") + header);
  if (const auto script =
          read_system_file(environment_variable("CNNBENCH_JOB_SCRIPT").value_or("")))
    write_file(folder / "job.slurm", *script + "\n");
}

/// The part of `expect` that these cells can settle. It says what it leaves out.
Expectations expectations_of_run(const Matrix& matrix, const Overrides& overrides) {
  Expectations expect = matrix.expect;
  const bool sets_models = std::ranges::any_of(overrides.set, [](const std::string& text) {
    return fold_name(text).starts_with("model") || fold_name(text).starts_with("probes");
  });
  std::set<std::string> excused;
  for (const auto& [model, place] : matrix.expect.places) {
    const auto others = matrix.left_out.find(model);
    const bool partly = others != matrix.left_out.end();
    const bool absent = std::ranges::count(matrix.cells, model, &Cell::model) == 0;
    // The rate is for the fastest cell, which is not a CPU's beside a GPU's.
    if (!(absent ? partly || sets_models || std::ranges::count(matrix.probes, model) > 0
                 : partly && (others->second.contains(Device::kGpu) || !overrides.part.empty())))
      continue;
    excused.insert(model);
    expect.min_images_per_second.erase(model);
    expect.min_rate.erase(model);
    std::cerr << fmt::format(
        "The rate expected of {} is not judged: this run leaves out cells of it\n", model);
  }
  require_expected_models(matrix, excused);
  const bool leaves_out_gpus =
      std::ranges::none_of(matrix.cells,
                           [](const Cell& cell) { return cell.device.device == Device::kGpu; }) &&
      std::ranges::any_of(matrix.left_out,
                          [](const auto& entry) { return entry.second.contains(Device::kGpu); });
  if (leaves_out_gpus && std::exchange(expect.gpus, 0) > 0)
    std::cerr << "The GPUs expected are not judged: this run leaves out the cells on GPUs\n";
  return expect;
}

std::vector<TestCase> run_matrix(const Arguments& arguments) {
  const auto metrics = output_file(arguments, "prometheus");
  slurm::enter_allocation();
  const Machine machine = this_machine();
  const Overrides overrides = read_overrides(arguments);
  const Matrix matrix = read_matrix(find_matrix(arguments.all("MATRIX").at(0)), overrides, machine);
  const Expectations expect = expectations_of_run(matrix, overrides);
  std::cerr << repeats_note(matrix.cells);
  if (arguments.on("dry-run")) {
    std::cerr << module_tree_notes(matrix.cells);
    list_cells(matrix.cells, machine);
    return {};
  }
  const auto out = arguments.value("out");
  if (arguments.on("resume") && !out)
    throw InputError("--resume needs the --out of the run to finish");
  const fs::path folder = out ? fs::path(*out) : default_result_folder(matrix.cells[0].system);
  catch_stop_signals();
  Claim claim = claim_result_folder(
      folder, arguments.on("resume") || environment_variable("SLURM_RESTART_COUNT"));
  if (!fs::exists(folder / "matrix.yaml")) keep_sources(arguments, matrix, folder);
  write_unfinished_junit(arguments, "run", "the run has not finished, or was killed");
  const std::vector<Result> results = run_campaign(matrix, machine, folder, claim);

  print_summary(results, folder, comparison_text(compare_by(results, "toolchain")));
  if (stop_signal() != 0)
    std::cerr << fmt::format("To finish, run again with --out {} --resume\n",
                             shell_quote(folder.string()));
  const std::vector<std::string> missed = missed_expectations(
      {machine.usable_cores(), machine.gpus, count_cards(machine.topology)}, results, expect);
  for (const std::string& fault : missed)
    std::cerr << "This node misses `expect`: " << fault << '\n';
  std::vector<TestCase> cases = cell_cases(results);
  if (expect.cores > 0 || expect.gpus > 0 || !expect.min_images_per_second.empty() ||
      !expect.min_rate.empty())
    cases.push_back(case_of_faults("run", "expect", missed));
  if (metrics) write_result_metrics(*metrics, none_failed(cases), results);
  return cases;
}

int run(const Arguments& arguments) {
  return run_with_junit(arguments, "run", [&] { return run_matrix(arguments); });
}

}  // namespace

Overrides read_overrides(const Arguments& arguments) {
  Overrides overrides{arguments.all("set"), arguments.all("only")};
  overrides.part = arguments.value("part").value_or("");
  return overrides;
}

Command run_command() {
  return {
      "run",
      "Run every cell of a matrix, and write the tables",
      {kMatrixOption,
       flag_with("out", "DIR", "A new folder for the results (default: results/SYSTEM-DATE-TIME)"),
       {"resume", kSwitch, "Run only what the folder of --out lacks"},
       kSetOption,
       kOnlyOption,
       flag_with("part", "I/N", "Run the Ith of N shares of the cells, as an array's task does"),
       {"dry-run", kSwitch, "List the cells and their scripts, and run nothing"},
       kJunitOption,
       kPrometheusOption},
      run,
      {"cnnbench run quickstart", "cnnbench run matrix.yaml --out results/first",
       "cnnbench run matrix.yaml --set models=resnet50,vgg16 --set repeats=5 --only device=cpu",
       "cnnbench run matrix.yaml --out results/first --resume"}};
}

}  // namespace cnnbench
