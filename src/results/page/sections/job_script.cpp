#include <ranges>

#include "base/secrets.hpp"
#include "base/variables.hpp"
#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

std::string resource_lines(const Result& result, const System& system) {
  const Facts host = result.runs.empty() ? Facts() : result.runs[0].provenance.host;
  const std::int64_t nodes = result.nodes.value_or(1);
  const std::int64_t ranks = std::max<std::int64_t>(1, result.ranks.value_or(1) / nodes);
  const std::int64_t tasks = result.engine == "native" ? 1 : ranks;
  std::vector<std::string> options{fmt::format("nodes={}", nodes),
                                   fmt::format("ntasks-per-node={}", tasks)};
  if (!host.text("slurm_partition").empty())
    options.insert(options.begin(), "partition=" + file_name_part(host.text("slurm_partition")));
  std::int64_t cores = result.device_count.value_or(1) / nodes;
  if (result.device == "gpu") {
    options.push_back(fmt::format("gpus-per-node={}", ranks));
    // The GPUs' share of the node's cores, if the largest cell used all of its GPUs.
    std::int64_t most = ranks;
    for (const Result& other : system.results) {
      if (other.device == "gpu")
        most = std::max(most, other.ranks.value_or(1) / other.nodes.value_or(1));
    }
    cores = parse_integer(host.text("cores")).value_or(0) * ranks / most;
  }
  if (cores >= tasks)
    options.insert(options.end(),
                   {fmt::format("cpus-per-task={}", cores / tasks), "threads-per-core=1"});
  options.emplace_back("time=01:00:00");
  return "#SBATCH --" + join(options, "\n#SBATCH --") + "\n";
}

std::string software_lines(const Facts& toolchain) {
  std::string text;
  const std::vector<std::string> modules = toolchain.list("modules");
  const std::vector<std::string> trees = toolchain.list("modulepath");
  if (!modules.empty()) text += "module purge\n";
  // One on each line, since Lmod and Environment Modules take a list in opposite orders.
  for (const std::string& tree : trees | std::views::reverse)
    text += "module use " + expanding_word(tree, true) + "\n";
  if (!modules.empty()) text += "module load " + join(each(modules, shell_quote), " ") + "\n";
  if (!toolchain.text("conda").empty())
    text += "eval \"$(conda shell.bash hook)\"\nconda activate " +
            expanding_word(toolchain.text("conda"), true) + "\n";
  if (!toolchain.text("venv").empty())
    text += "source " + expanding_word(toolchain.text("venv") + "/bin/activate", true) + "\n";
  for (const auto& [name, value] : toolchain.group("env")) {
    if (value != kHidden)
      text += fmt::format("export {}={}\n", name, expanding_word(value_text(value), false));
  }
  for (const std::string& line : toolchain.list("setup")) text += line + "\n";
  return text;
}

std::string container_words(const Result& result) {
  const Facts& toolchain = result.toolchain_settings;
  if (toolchain.text("container").empty()) return "";
  const std::string image = expanding_word(toolchain.text("container"), true);
  const std::string runtime = toolchain.text("container_runtime");
  const bool gpu = result.device == "gpu";
  if (runtime == "pyxis")
    return fmt::format(
        "--container-image={} --container-mounts=\"$PWD\" --container-workdir=\"$PWD\" ", image);
  if (runtime == "enroot") return fmt::format("enroot start --mount \"$PWD:$PWD\" {} ", image);
  if (runtime == "docker")
    return fmt::format("docker run --rm {}-v \"$PWD:$PWD\" -w \"$PWD\" {} ",
                       gpu ? "--gpus all " : "", image);
  return fmt::format("apptainer exec {}{} ", gpu ? "--nv " : "", image);
}

std::string train_command(const Result& result) {
  return fmt::format(
      "cnnbench train --model={} --device={}{} --batch_size={} --precision={}",
      shell_quote(result.model), result.device,
      result.device == "gpu" ? fmt::format(" --num_gpus={}", result.ranks.value_or(1)) : "",
      result.batch_size.value_or(1), shell_quote(result.precision));
}

}  // namespace

std::string job_script_of(const Result& result, const System& system) {
  std::string text = "#!/bin/bash -l\n" + resource_lines(result, system) + "\n" +
                     software_lines(result.toolchain_settings);
  if (result.engine == "native") {
    return text + (result.toolchain_settings.text("container").empty() ? "" : "srun ") +
           container_words(result) + train_command(result) + "\n";
  }
  if (result.device == "cpu" && result.intra_threads &&
      result.toolchain_settings.text("threads") != "inherit")
    text += fmt::format("export OMP_NUM_THREADS={}\n", *result.intra_threads);
  if (result.toolchain_settings.find("compile") != nullptr)
    text += fmt::format("# These rates need {} in your code.\n",
                        result.engine == "pytorch" ? "torch.compile" : "XLA");
  return text + "\n# Your own program goes here.\nsrun -c \"${SLURM_CPUS_PER_TASK:-1}\" " +
         container_words(result) + "python train.py\n";
}

}  // namespace cnnbench::page
