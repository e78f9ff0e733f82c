#pragma once

#include "config/cell.hpp"
#include "verify/agreement.hpp"

namespace cnnbench {

struct Verification {
  bool ok = false;
  std::string reason{};
  std::optional<StepValues> values{};  ///< absent if the step did not run
  std::optional<Errors> errors{};
};

/// Runs the reference step of a cell's model, with the cell's batch size, precision, kernels,
/// device and toolchain. It is held to the tables at their batch size, else to the reference
/// backend.
Verification verify_cell(Cell cell, const Machine& machine);

}  // namespace cnnbench
