#pragma once

#include "schema/cell.hpp"
#include "schema/run.hpp"

// What a finished run shows about its input, its endurance and its accuracy.
namespace cnnbench {

/// Needs `run.input`.
void judge_input(Run& run);

/// What was found, if the worker has told, and in an indented second line its rates.
std::string describe_input(const InputAccount& input);

/// Adds another rank's account to `total`.
void add_input(InputAccount& total, const InputAccount& other);

/// Adds what another rank's sensors showed. Ranks on CPUs may share theirs, so only GPUs' power
/// adds up.
void add_sensors(BurnIn& total, const BurnIn& other, Device device);

/// Completes `run.burn_in` from its timeline.
void judge_burn_in(Run& run);

/// The first that reached the target, or else the best. Needs an evaluation.
const Evaluation& decisive_evaluation(const Target& target, const Run& run);
/// Fails a run that never reached the target.
void judge_target(const Target& target, Run& run);

}  // namespace cnnbench
