#pragma once

#include <functional>

#include "run/slurm/queue.hpp"
#include "schema/toolchain.hpp"
#include "system/placement.hpp"

// What `cnnbench init` finds out before it writes a matrix.
namespace cnnbench {

struct ToolchainOffer {
  Toolchain toolchain;
  bool is_chosen = false;  ///< it has taken a step here, so the matrix runs it
  std::string failure{};   ///< if it was tried in vain
};

struct Survey {
  std::string host;
  Machine machine;
  /// Empty unless this is a login node. The first suits a short job on CPUs best.
  std::vector<slurm::Partition> partitions{};
  bool uses_gpus = false;  ///< the native engine has taken a step on one of this machine's
  std::string gpu_failure{};
  std::vector<std::string> module_trees{};  ///< as a matrix spells them
  std::vector<ToolchainOffer> offers{};
  std::vector<std::string> notes{};
};

/// Tries the frameworks' modules until one works, and tells `say` of each trial.
Survey survey_site(const std::vector<std::string>& module_trees,
                   const std::function<void(const std::string&)>& say);

}  // namespace cnnbench
