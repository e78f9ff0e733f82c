#include "run/slurm/allocation.hpp"

#include "base/process.hpp"
#include "base/text.hpp"

namespace cnnbench::slurm {

void enter_allocation() {
  if (!environment_variable("SLURM_JOB_NODELIST") || !environment_variable("SLURM_JOB_ID") ||
      environment_variable("SLURMD_NODENAME"))
    return;
  std::vector<std::string> words = split(read_file("/proc/self/cmdline"), '\0');
  words.pop_back();
  words[0] = fs::read_symlink("/proc/self/exe");
  words.insert(words.begin(), {"bash", "-c", R"(source "$0" && enter_allocation "$@")",
                               install_prefix() / "share/cnnbench/launcher.bash"});
  become(words);
}

}  // namespace cnnbench::slurm
