#pragma once

#include "schema/device.hpp"

namespace cnnbench::slurm {

struct Node {
  std::string name;
  std::string trouble{};  ///< why it takes no jobs, such as `drained: bad DIMM`
  bool listed = true;
  std::vector<std::string> options{};  ///< that sbatch needs to reach it
};

/// Those of the `nodelist` among these options, else of the `reservation`, else of the `partition`,
/// else of the default one.
std::vector<Node> list_nodes(SlurmOptions options);

}  // namespace cnnbench::slurm
