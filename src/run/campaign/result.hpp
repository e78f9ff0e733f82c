#pragma once

#include "schema/cell.hpp"
#include "schema/result.hpp"
#include "system/placement.hpp"

namespace cnnbench {

/// All that has been measured of a cell so far.
struct Record {
  std::vector<Run> runs{};
  std::vector<std::string> rounds{};  ///< for each run, a name that those interleaved with it share
  int batch_size = 0;                 ///< that the search for the largest one found
  Facts preflight{};
  std::optional<double> peak_flops{};
  std::optional<double> single_rank_rate{};
  std::optional<double> predicted_communication_seconds{};

  /// Whether another repeat could still make the cell `ok`.
  bool is_open(const Cell& cell) const;
};

Result make_result(const Cell& cell, const Machine& machine, const Record& record);

/// What the worker said of the user's own model, or else what the driver knows.
ModelAccount model_in(const Run& run, const Cell& cell);

/// In the model's unit.
double rate_of(const Run& run, const Cell& cell);

/// Such as `ok, 5.20 images/second (95% within one process: 5.10 to 5.31)`.
std::string describe_result(const Result& result);

}  // namespace cnnbench
