#include "run/launch/outer_launch.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

/// The variables that a launcher gives each process.
struct LauncherVariables {
  const char* launcher;
  const char* rank;
  const char* ranks;
  const char* on_node;  ///< the ranks on this node; null for srun, which counts nodes
  std::vector<const char*> id;
};

/// srun is last, since the others use it to reach their nodes, and so inherit its variables.
const std::vector<LauncherVariables> kLaunchers{
    {"mpirun",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid"}},
    {"mpiexec", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", {"I_MPI_HYDRA_UUID"}},
    {"horovodrun",
     "HOROVOD_RANK",
     "HOROVOD_SIZE",
     "HOROVOD_LOCAL_SIZE",
     {"HOROVOD_GLOO_RENDEZVOUS_ADDR", "HOROVOD_GLOO_RENDEZVOUS_PORT"}},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", nullptr, {"SLURM_JOB_ID", "SLURM_STEP_ID"}}};

/// MPICH names its launch in no variable, but each node's proxy is told where mpiexec listens.
std::string address_of_mpiexec() {
  for (auto process = read_stat(::getppid()); process; process = read_stat(process->parent)) {
    const auto words = split(system_text(fmt::format("/proc/{}/cmdline", process->id)), '\0');
    const auto option = std::ranges::find(words, "--control-port");
    if (words.end() - option >= 2) return option[1];
  }
  return "";
}

int launcher_number(const char* name, int least, int most) {
  return read_integer(name, environment_variable(name).value_or(""), least, most);
}

}  // namespace

std::optional<OuterLaunch> find_outer_launch() {
  constexpr int kMostRanks = 1'000'000;
  for (const LauncherVariables& names : kLaunchers) {
    const bool is_srun = names.on_node == nullptr;
    const char* spread = is_srun ? "SLURM_STEP_NUM_NODES" : names.on_node;
    if (!std::ranges::all_of(std::array{names.rank, names.ranks, spread}, [](const char* name) {
          return environment_variable(name).has_value();
        }))
      continue;
    const int ranks = launcher_number(names.ranks, 1, kMostRanks);
    // Under `srun --pty`, only the task with the terminal runs what the user types.
    if (ranks == 1 || (is_srun && environment_variable("SLURM_PTY_PORT"))) break;
    OuterLaunch launch{names.launcher, launcher_number(names.rank, 0, ranks - 1), ranks,
                       launcher_number(spread, 1, kMostRanks) == (is_srun ? 1 : ranks)};
    for (const char* name : names.id) {
      if (const auto part = environment_variable(name)) launch.id += *part + " ";
    }
    if (launch.id.empty()) launch.id = address_of_mpiexec();
    return launch;
  }
  return std::nullopt;
}

}  // namespace cnnbench
