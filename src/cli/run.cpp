#include <algorithm>
#include <iostream>

#include "cli/command.hpp"
#include "config/matrix.hpp"
#include "driver/campaign.hpp"
#include "launch/launch.hpp"
#include "report/tables.hpp"

namespace cnnbench {
namespace {

void list_cells(const std::vector<Cell>& cells, const Machine& machine) {
  for (const Cell& cell : cells) {
    std::cout << fmt::format("== {}: batch {}, {}, {}, {} batches\n", cell.name,
                             cell.recipe.batch_size, name_of(cell.recipe.precision),
                             name_of(cell.recipe.mode), cell.num_batches);
    try {
      std::cout << prepare(cell, machine).script << '\n';
    } catch (const UnavailableError& error) {
      std::cout << "unavailable: " << error.what() << "\n\n";
    }
  }
  std::cerr << fmt::format("{} cell{}; nothing was run\n", cells.size(),
                           cells.size() == 1 ? "" : "s");
}

int run(const Arguments& arguments) {
  const Machine machine = this_machine();
  const std::vector<Cell> cells = read_matrix(
      arguments.all("MATRIX").at(0), {arguments.all("set"), arguments.all("only")}, machine);
  if (arguments.on("dry-run")) {
    list_cells(cells, machine);
    return kExitOk;
  }
  const auto out = arguments.value("out");
  const ResultFolder folder(out ? fs::path(*out) : ResultFolder::default_path(cells[0].system));
  catch_stop_signals();
  const std::vector<Json> results = run_campaign(cells, machine, folder);
  std::cout << to_text(report_sheet(results)) << std::flush;
  const auto ok =
      std::ranges::count_if(results, [](const Json& r) { return r.at("status") == "ok"; });
  std::cerr << fmt::format("{} of {} cells are ok. Results are in {}\n", ok, results.size(),
                           folder.path().string());
  return ok == std::ssize(results) ? kExitOk : kExitNotOk;
}

}  // namespace

Command run_command() {
  using enum Option::Form;
  return {"run",
          "Run every cell of a matrix, and write the tables",
          {{"MATRIX", kPositional, "A YAML matrix", true},
           {"out", kValue, "A new folder for the results (default: results/SYSTEM-DATE-TIME)"},
           {"set", kRepeated, "KEY=VALUE: replace a key of the matrix"},
           {"only", kRepeated, "KEY=VALUE: run only the cells with this value"},
           {"dry-run", kSwitch, "List the cells and their scripts, and run nothing"}},
          run};
}

}  // namespace cnnbench
