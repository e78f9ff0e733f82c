#pragma once

#include "schema/run.hpp"

// What a finished run shows about its input and its endurance. Each adds to the run's warnings.
namespace cnnbench {

/// Needs `run.input`.
void judge_input(Run& run);

/// Its rates, in one line.
std::string describe_input(const InputAccount& input);

/// Adds another rank's account to `total`.
void add_input(InputAccount& total, const InputAccount& other);

/// Completes `run.burn_in` from its timeline.
void judge_burn_in(Run& run);

}  // namespace cnnbench
