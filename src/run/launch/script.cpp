#include "run/launch/script.hpp"

#include "base/fold.hpp"
#include "base/process.hpp"
#include "base/variables.hpp"
#include "run/matrix/command_line.hpp"
#include "system/placement.hpp"

namespace cnnbench {
namespace {

std::string installed(const char* path) { return shell_quote((install_prefix() / path).string()); }

std::string preamble(std::string_view name) {
  return fmt::format(R"sh(#!/bin/bash
# Runs one cell. To repeat it: bash {} NEW_EVENTS.jsonl
set -e
trap 'exit 127' EXIT
cell=$(cd "$(dirname "$0")" && pwd)
events=$(realpath "${{1:?name a file for the events}}")
source {}
)sh",
                     name, installed("share/cnnbench/toolchain.bash"));
}

std::string module_lines(const Toolchain& toolchain) {
  std::string text = toolchain.modules.empty() ? "" : "purge_modules\n";
  text += "note_workers\n";
  for (const std::string& module : toolchain.modules)
    text += "load_module " + shell_quote(module) + "\n";
  return text;
}

std::string environment_lines(const Toolchain& toolchain) {
  std::string text;
  if (!toolchain.conda.empty())
    text += "activate_conda " + expanding_word(toolchain.conda, true) + "\n";
  if (!toolchain.venv.empty())
    text += "activate_venv " + expanding_word(toolchain.venv, true) + "\n";
  for (const auto& [name, value] : toolchain.env)
    text += fmt::format("export {}={}\n", name, expanding_word(value, false));
  for (const std::string& line : toolchain.setup) text += line + "\n";
  return text;
}

/// Runs the rest of the script in the container, which sees the files it needs at the same paths.
std::string container_line(const Toolchain& toolchain, const Job& job) {
  const bool gpu = job.device == Device::kGpu;
  const std::string image = expanding_word(toolchain.container, true);
  const std::string prefix = shell_quote(install_prefix().string());
  if (toolchain.docker) {
    return fmt::format(
        "exec docker run --rm --init --ipc=host --user \"$(id -u):$(id -g)\" --workdir \"$PWD\" "
        "\\\n"
        "    --volume \"$PWD:$PWD\" --volume \"$cell:$cell\" --volume {0}:{0}:ro{1} \\\n"
        "    --entrypoint bash -- {2} \"$cell/run.sh\" \"$events\" inside",
        prefix, gpu ? " --gpus all --env CUDA_VISIBLE_DEVICES" : "", image);
  }
  return fmt::format(
      "have apptainer || ! have singularity || runtime=singularity\n"
      "  exec \"${{runtime:-apptainer}}\" exec --no-privs --bind \"$cell\" --bind {}{} \\\n"
      "    {} bash \"$cell/run.sh\" \"$events\" inside",
      prefix, gpu ? " \"$([[ -e /dev/kfd ]] && echo --rocm || echo --nv)\"" : "", image);
}

std::string thread_line(const Job& job, Engine engine) {
  const auto places = each(job.cpus(), [](int cpu) { return fmt::format("{{{}}}", cpu); });
  const bool native = engine == Engine::kNative;
  const std::size_t threads = native ? places.size() : job.pools.at(0).size();
  std::string line = fmt::format("set_threads \"$events\" OMP_NUM_THREADS={}", threads);
  // With places set, OpenMP holds the main thread to one core, and all threads that it starts later
  // inherit that. Only one OpenMP team is safe from it.
  if (job.pools.size() == 1 && job.device == Device::kCpu &&
      (native || engine == Engine::kPyTorch)) {
    line += " OMP_PROC_BIND=close " + shell_quote("OMP_PLACES=" + join(places, ","));
  } else if (native) {
    line += " GOMP_SPINCOUNT=2000 KMP_BLOCKTIME=0";  // teams that take turns on a core must sleep
  }
  return line + "\n";
}

std::string gpu_words(const Job& job) {
  return join(each(job.own_gpus(), [](int id) { return fmt::format(" {}", id); }), "");
}

std::string gpu_lines(const Job& job, Engine engine) {
  std::string text = "export CUDA_DEVICE_ORDER=${CUDA_DEVICE_ORDER:-PCI_BUS_ID}\n";
  // NVLink's switches sum in no fixed order, so healthy GPUs would fail to repeat their bits.
  const bool replays = job.duration_seconds > 0 && engine == Engine::kNative;
  if (job.devices() > 1 && (replays || job.recipe.deterministic))
    text += "export NCCL_NVLS_ENABLE=0\n";
  return engine == Engine::kNative ? text : text + "note_gpus \"$events\"" + gpu_words(job) + "\n";
}

std::string command_lines(const Cell& cell, const Job& job) {
  if (job.task == Task::kPreflight) return "exec true\n";
  const std::string text = "choose_gpus" + gpu_words(job) + "\n";
  const std::string mask = job.pinned ? fmt::format("taskset -c {} ", format_cpus(job.cpus())) : "";
  return text +
         fmt::format("exec {}bash -o pipefail -c {}\n", mask, shell_quote(fill_placeholders(cell)));
}

std::string worker_lines(const Toolchain& toolchain, const Job& job) {
  constexpr auto kFiles = R"("$cell/job.json" "$events")";
  if (toolchain.engine != Engine::kNative) {
    return fmt::format("python=$(find_python)\nexec \"$python\" -B {} {} {}\n",
                       installed("share/cnnbench/runners/main.py"), name_of(toolchain.engine),
                       kFiles);
  }
  const std::string worker =
      toolchain.worker.empty() ? fmt::format("$(find_worker {})", installed("bin/cnnbench-worker"))
                               : expanding_word(toolchain.worker, true);
  if (job.device == Device::kGpu) {
    return fmt::format(
        "worker={}\nrequire_gpu_worker \"$worker-cuda\"\nexec -- \"$worker-cuda\" {}\n", worker,
        kFiles);
  }
  return fmt::format("worker={}\nexec -- \"$worker{}\" {}\n", worker,
                     job.recipe.ranks > 1 ? "-mpi" : "", kFiles);
}

}  // namespace

std::string worker_script(const Cell& cell, const Job& job) {
  const Toolchain& toolchain = cell.toolchain;
  std::string text = preamble("run.sh");
  if (job.pinned) text += "clear_threads\n";
  if (toolchain.container.empty()) {
    text += module_lines(toolchain);
  } else {
    text += fmt::format("if [[ ${{2-}} != inside ]]; then\n{}  {}\nfi\n", module_lines(toolchain),
                        container_line(toolchain, job));
  }
  text += environment_lines(toolchain);
  if (job.pinned) text += thread_line(job, toolchain.engine);
  if (job.device == Device::kGpu) text += gpu_lines(job, toolchain.engine);
  return text + (toolchain.engine == Engine::kCommand ? command_lines(cell, job)
                                                      : worker_lines(toolchain, job));
}

std::string ranks_script(const Cell& cell) {
  const DeviceChoice& device = cell.device;
  const std::string rank = fmt::format("{} rank \"$cell\"", installed("bin/cnnbench"));
  if (!environment_variable("SLURM_JOB_ID")) {
    // The launcher must come from the toolchain's own MPI.
    return preamble("ranks.sh") + module_lines(cell.toolchain) +
           (cell.toolchain.container.empty() ? environment_lines(cell.toolchain) : "") +
           fmt::format("unbind_mpirun\nexec mpirun -n {} {}\n", device.ranks(), rank);
  }
  // Under --export=NONE a step would lose the job's environment, and srun ignores the job's -c.
  return preamble("ranks.sh") + module_lines(cell.toolchain) +
         fmt::format(
             "unset SLURM_EXPORT_ENV SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK\n"
             "exec srun \"$(srun_mpi_option)\" --export=ALL --kill-on-bad-exit --nodes={0} "
             "--ntasks={1} \\\n"
             "  --ntasks-per-node={2} --cpus-per-task=$((SLURM_CPUS_ON_NODE / {2})) "
             "--cpu-bind=cores \\\n"
             "  --distribution=block:block {3}\n",
             device.nodes, device.ranks(), device.ranks() / device.nodes, rank);
}

}  // namespace cnnbench
