#pragma once

#include "cli/command.hpp"
#include "cli/train/model_choice.hpp"
#include "run/launch/outer_launch.hpp"
#include "schema/cell.hpp"
#include "system/placement.hpp"

namespace cnnbench {

/// What a command line of `train` asks for.
struct TrainRequest {
  Cell cell{};  ///< whose threads are as they were asked for
  NamedData data{};
  int display_every = 10;
  bool profiles = false;
  fs::path trace_file{};
  bool joins = false;  ///< the processes of the outer launch are one job
  fs::path rendezvous_dir{};
  std::vector<std::string> notes{};  ///< on what has no effect, and what was chosen
};

/// The flags that work.
std::vector<Option> train_options();

/// Throws one `InputError`, with a line for each problem.
TrainRequest read_train_request(const std::vector<std::string>& words, const Machine& machine,
                                const std::optional<OuterLaunch>& launch);

}  // namespace cnnbench
