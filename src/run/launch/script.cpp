#include "run/launch/script.hpp"

#include <ranges>

#include "base/fold.hpp"
#include "base/process.hpp"
#include "base/variables.hpp"
#include "run/matrix/command_line.hpp"
#include "run/matrix/user_model.hpp"
#include "system/placement.hpp"

namespace cnnbench {
namespace {

std::string installed(std::string_view path) {
  return fmt::format("\"$cnnbench_prefix/{}\"", path);
}

std::string preamble(std::string_view name) {
  return fmt::format(R"sh(#!/bin/bash
# Runs one cell. To repeat it: bash {} NEW_EVENTS.jsonl
set -e
trap 'exit 127' EXIT
cell=$(cd "$(dirname "$0")" && pwd)
events=$(realpath "${{1:?name a file for the events}}")
cnnbench_prefix={}
source {}
)sh",
                     name, "${3-" + shell_quote(install_prefix().string()) + "}",
                     installed("share/cnnbench/toolchain.bash"));
}

std::string module_lines(const Toolchain& toolchain) {
  std::string text = toolchain.modules.empty() ? "" : "purge_modules\n";
  for (const std::string& tree : toolchain.modulepath | std::views::reverse)
    text += "use_module_tree " + expanding_word(tree, true) + "\n";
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
  if (!toolchain.setup.empty()) text += "define_module\n";
  for (const std::string& line : toolchain.setup) text += line + "\n";
  return text;
}

/// The folders of the user's model and of the data that PyTorch reads.
std::string input_words(const Toolchain& toolchain, const Job& job) {
  std::string words;
  const std::optional<UserModel> model = parse_user_model(job.user_model);
  if (model && !model->source.empty()) {
    fs::path folder = model->source.parent_path();
    // A file in a Python package may import all of that package.
    while (folder.has_relative_path() && fs::exists(folder / "__init__.py") &&
           fs::exists(folder.parent_path() / "__init__.py"))
      folder = folder.parent_path();
    words += " " + shell_quote(folder.string());
  }
  if (toolchain.engine == Engine::kPyTorch && !job.data.empty())
    words += " " + shell_quote(job.data);
  return words;
}

/// Runs the script again in the container.
std::string container_lines(const Toolchain& toolchain, const Job& job) {
  return fmt::format("source {}\nenter_container {} {} {}{}\n",
                     installed("share/cnnbench/container.bash"),
                     name_of(toolchain.container_runtime), name_of(job.device),
                     expanding_word(toolchain.container, true), input_words(toolchain, job));
}

std::string thread_line(const Job& job, Engine engine) {
  const auto places = each(job.cpus(), [](int cpu) { return fmt::format("{{{}}}", cpu); });
  const bool native = engine == Engine::kNative;
  const std::size_t threads = native ? places.size() : job.pools.at(0).size();
  std::string line = fmt::format("set_threads \"$events\" OMP_NUM_THREADS={}", threads);
  // With places set, OpenMP holds the main thread to one core, and all threads that it starts later
  // inherit that. Only one OpenMP team is safe from it.
  if (job.pools.size() == 1 && job.numa_parts.empty() && job.device == Device::kCpu &&
      (native || engine == Engine::kPyTorch)) {
    line += " OMP_PROC_BIND=close " + shell_quote("OMP_PLACES=" + join(places, ","));
  } else if (native && job.numa_parts.empty()) {
    line += " GOMP_SPINCOUNT=2000 KMP_BLOCKTIME=0";  // teams that take turns on a core must sleep
  }
  return line + "\n";
}

std::string gpu_words(const Job& job) {
  return join(each(job.own_gpus(), [](int id) { return fmt::format(" {}", id); }), "");
}

std::string gpu_lines(const Job& job, Engine engine, Vendor vendor) {
  std::string text = vendor == Vendor::kNvidia
                         ? "export CUDA_DEVICE_ORDER=${CUDA_DEVICE_ORDER:-PCI_BUS_ID}\n"
                         : fmt::format("use_{}_gpus\n", to_lower(name_of(vendor)));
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

/// The plain worker, after which the others are named.
std::string worker_word(const Toolchain& toolchain) {
  return toolchain.worker.empty()
             ? fmt::format("$(find_worker {})", installed("bin/cnnbench-worker"))
             : expanding_word(toolchain.worker, true);
}

std::string worker_lines(const Toolchain& toolchain, const Job& job) {
  constexpr auto kFiles = R"("$cell/job.json" "$events")";
  if (toolchain.engine != Engine::kNative) {
    return fmt::format("python=$(find_python)\nexec \"$python\" -B {} {} {}\n",
                       installed("share/cnnbench/runners/main.py"), name_of(toolchain.engine),
                       kFiles);
  }
  const bool gpu = job.device == Device::kGpu;
  const char* suffix = gpu ? "-cuda" : job.recipe.ranks > 1 ? "-mpi" : "";
  return fmt::format("worker={}{}\n{}use_libraries_of \"$worker\"\nexec -- \"$worker\" {}\n",
                     worker_word(toolchain), suffix, gpu ? "require_gpu_worker \"$worker\"\n" : "",
                     kFiles);
}

std::string launcher_line(const Cell& cell, const Machine& machine) {
  const DeviceChoice& device = cell.device;
  const Toolchain& toolchain = cell.toolchain;
  if (!environment_variable("SLURM_JOB_ID"))
    return fmt::format("start_by_mpirun {}", device.ranks());
  std::string line;
  if (!toolchain.mpi.empty()) {
    line = fmt::format("export SLURM_MPI_TYPE={}\n", toolchain.mpi);
  } else if (cell.needs_mpi()) {
    // The path of a worker in a container may mean nothing outside it.
    line = fmt::format("worker={}-mpi\nchoose_mpi_plugin \"$worker\"\n",
                       worker_word(toolchain.container.empty() ? toolchain : Toolchain()));
  }
  // With all the job's GPUs in the step, `ids` are the same positions in it as in the job.
  const int gpus = device.gpu_ids.empty() ? device.gpus : machine.gpus;
  return line + fmt::format("start_by_srun {} {} {}", device.nodes, device.ranks_on_node(),
                            device.device == Device::kGpu ? gpus : 0);
}

}  // namespace

std::string worker_script(const Cell& cell, const Job& job, Vendor vendor) {
  const Toolchain& toolchain = cell.toolchain;
  std::string text = preamble("run.sh");
  if (job.pinned) text += "clear_threads\n";
  if (toolchain.container.empty()) {
    text += module_lines(toolchain);
  } else {
    text += fmt::format("if [[ ${{2-}} != inside ]]; then\n{}{}fi\n", module_lines(toolchain),
                        container_lines(toolchain, job));
  }
  text += environment_lines(toolchain);
  if (job.pinned) text += thread_line(job, toolchain.engine);
  if (job.device == Device::kGpu) text += gpu_lines(job, toolchain.engine, vendor);
  return text + (toolchain.engine == Engine::kCommand ? command_lines(cell, job)
                                                      : worker_lines(toolchain, job));
}

std::string ranks_script(const Cell& cell, const Machine& machine) {
  const Toolchain& toolchain = cell.toolchain;
  const std::string start =
      preamble("ranks.sh") + fmt::format("source {}\n", installed("share/cnnbench/launcher.bash"));
  const std::string rank = fmt::format(" {} rank \"$cell\"\n", installed("bin/cnnbench"));
  if (cell.device.nodes == 1 && !cell.needs_mpi())
    return start + fmt::format("start_here {}", cell.device.ranks()) + rank;
  // The launcher, and the variables that steer it, come from the toolchain's own MPI.
  return start + module_lines(toolchain) +
         (toolchain.container.empty() ? environment_lines(toolchain) : "") +
         launcher_line(cell, machine) + rank;
}

}  // namespace cnnbench
