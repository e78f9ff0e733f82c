#include "base/process.hpp"
#include "cli/command.hpp"
#include "run/launch/ranks.hpp"

namespace cnnbench {

Command rank_command() {
  const auto rank = [](const Arguments& arguments) {
    catch_stop_signals();
    return supervise_rank(arguments.all("CELL").at(0)) ? kExitOk : kExitNotOk;
  };
  return {"rank",
          "Supervise one rank of a cell; `run` starts this itself",
          {{"CELL", kPositional, "The cell's folder", true}},
          rank,
          {"cnnbench rank results/first/cells/CELL"}};
}

}  // namespace cnnbench
