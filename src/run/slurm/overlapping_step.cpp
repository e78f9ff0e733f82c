#include "run/slurm/overlapping_step.hpp"

#include <unistd.h>

#include "base/process.hpp"
#include "run/slurm/slurm.hpp"

namespace cnnbench::slurm {
namespace {

/// The owner can take over a process that runs under their name, so it gets neither root's
/// variables, nor its folder, nor its terminal.
std::vector<std::string> as_owner_of(const ListedJob& job) {
  std::vector<std::string> command{"env", "--ignore-environment", "--chdir=/"};
  for (const char* name :
       {"PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS"}) {
    if (const auto value = environment_variable(name))
      command.push_back(fmt::format("{}={}", name, *value));
  }
  command.insert(command.end(), {"setsid", "--wait", "setpriv", fmt::format("--reuid={}", job.uid),
                                 fmt::format("--regid={}", job.gid), "--init-groups", "env"});
  return command;
}

}  // namespace

bool may_start_step(const ListedJob& job) { return ::geteuid() == job.uid || ::geteuid() == 0; }

std::vector<std::string> overlapping_step(const ListedJob& job,
                                          const std::vector<std::string>& nodes,
                                          std::optional<std::size_t> gpus,
                                          const std::string& variable,
                                          const std::vector<std::string>& task) {
  // srun takes these for options, and those of the caller's own job would clash with ours.
  static const std::regex kOptions("SRUN_.*|SLURM_(?!CONF|JWT|CLUSTERS).*|.*_VISIBLE_DEVICES");
  std::vector<std::string> command =
      ::geteuid() == job.uid ? env_without(kOptions) : as_owner_of(job);
  // A component of a heterogeneous job is reached only through the first.
  const auto component = split(job.label, '+');
  command.insert(command.end(),
                 {variable, "srun", "--jobid=" + (component.size() > 1 ? component[0] : job.id)});
  if (component.size() > 1) command.push_back("--het-group=" + component[1]);
  if (gpus) command.push_back(gpus > 0 ? fmt::format("--gres=gpu:{}", *gpus) : "--gres=none");
  command.insert(command.end(),
                 {"--overlap", "--job-name=cnnbench-audit", "--nodelist=" + join(nodes, ","),
                  fmt::format("--nodes={}", nodes.size()), fmt::format("--ntasks={}", nodes.size()),
                  "--ntasks-per-node=1", "--mem=0", "--cpu-bind=none", "--mpi=none",
                  "--kill-on-bad-exit=0", "--wait=0", "--export=ALL", "--chdir=/",
                  // A step that failed would show in the job's derived exit code.
                  "/bin/sh", "-c", R"(trap : TERM; "$@"; exit 0)", "sh"});
  command.insert(command.end(), task.begin(), task.end());
  return command;
}

}  // namespace cnnbench::slurm
