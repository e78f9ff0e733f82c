#include "driver/verification.hpp"

#include "config/network.hpp"
#include "launch/ranks.hpp"
#include "models/catalogue.hpp"

namespace cnnbench {
namespace {

StepValues run_step(const Cell& cell, const Machine& machine, Task task) {
  const TemporaryFolder folder;
  const Run run = run_cell(cell, machine, task, folder.path());
  if (run.status != Status::kOk) throw Error("{}: {}", name_of(run.status), run.reason);
  return {run.losses.at(0), run.gradient_norms};
}

bool has_table(const Cell& cell) {
  return cell.graph_file.empty() && find_model(cell.model).has_table;
}

StepValues expected_values(Cell cell, const Machine& machine) {
  if (has_table(cell) && cell.recipe.batch_size == kTableBatchSize && cell.image_size == 0 &&
      cell.num_classes == 0)
    return read_expected(tables_folder(), cell.model);
  cell.toolchain = {};
  cell.device = {};
  return run_step(cell, machine, Task::kReference);
}

}  // namespace

Verification verify_cell(Cell cell, const Machine& machine) {
  cell.recipe = {.batch_size = cell.recipe.batch_size,
                 .precision = cell.recipe.precision,
                 .kernels = cell.recipe.kernels,
                 .weight_decay = 0,
                 .dropout = false,
                 .deterministic = cell.recipe.deterministic};
  cell.data.clear();
  cell.duration_seconds = 0;
  // The reference backend would need many minutes for the largest EfficientNets.
  if (cell.graph_file.empty() && !has_table(cell) && cell.image_size == 0) cell.image_size = 224;
  cell = single_rank(cell);
  Verification result;
  try {
    const StepValues got = result.values.emplace(run_step(cell, machine, Task::kVerify));
    const Errors errors = result.errors.emplace(errors_of(got, expected_values(cell, machine)));
    const Errors limits = tolerance(graph_of(cell), cell.recipe.precision);
    result.ok = errors.within(limits);
    if (!result.ok) {
      result.reason = fmt::format(
          "the limits are {:g} on the loss, {:g} on the median norm and {:g} on the worst",
          limits.loss, limits.median_norm, limits.worst_norm);
    }
  } catch (const Error& error) {
    result.reason = error.what();
  }
  return result;
}

}  // namespace cnnbench
