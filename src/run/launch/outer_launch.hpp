#pragma once

#include <optional>
#include <string>

namespace cnnbench {

/// This process's place among several that the user started with `mpirun`, `srun` or the like.
struct OuterLaunch {
  std::string launcher;
  int rank = 0;
  int ranks = 1;
  bool on_one_node = true;
  std::string id{};  ///< which all of them have, and no other launch; empty if there is none
};

/// Nothing for a process that was started alone.
std::optional<OuterLaunch> find_outer_launch();

}  // namespace cnnbench
