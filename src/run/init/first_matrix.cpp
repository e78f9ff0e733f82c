#include "run/init/first_matrix.hpp"

#include <ranges>
#include <regex>

#include "base/fold.hpp"
#include "base/units.hpp"
#include "results/compare/pairs.hpp"
#include "results/folder/printable.hpp"
#include "results/folder/terminal.hpp"

namespace cnnbench {
namespace {

std::string yaml_scalar(const std::string& text) {
  static const std::regex kPlain(R"((?!null$)[\w/][\w/.+-]*)", std::regex::icase);
  return std::regex_match(text, kPlain) ? text : Json(printable(text)).dump();
}

std::string yaml_list(const std::vector<std::string>& items) {
  return "[" + join(each(items, yaml_scalar), ", ") + "]";
}

/// Lines of comment, whatever the text holds.
std::string remark(const std::string& text, const std::string& indent = "") {
  const std::string start = indent + "# ";
  const std::string margin(start.size(), ' ');
  std::string lines;
  for (const std::string& line :
       split(wrap_lines(margin + printable(replace_all(text, "\n", " ")), start.size()), '\n'))
    lines += start + line.substr(start.size()) + "\n";
  return lines;
}

std::string explained(const std::string& line, const std::string& why) {
  return fmt::format("{:<28} # {}\n", line, why);
}

std::string count_or_none(int count, const char* what) {
  return count == 0 ? fmt::format("no {}", what) : counted(count, what);
}

std::string heading_lines(const Survey& survey, const std::string& file) {
  const Machine& machine = survey.machine;
  const std::string where =
      survey.partitions.empty()
          ? fmt::format("{}: {}, with {} and {}", survey.host, machine.topology.cpu_name,
                        count_or_none(machine.usable_cores(), "usable core"),
                        count_or_none(machine.gpus, "GPU"))
          : "the Slurm cluster of " + survey.host;
  return remark(fmt::format("A first matrix for {}.", where)) +
         remark("Each combination of a model, a device and a toolchain is benchmarked. To start:") +
         "#   " + printable(replace_all(command_to_start(survey, file), "\n", " ")) + "\n" +
         remark("docs/matrix.md explains matrices, and docs/keys.md lists every key.");
}

std::string workload_lines(const Survey& survey) {
  const int cores =
      survey.partitions.empty() ? survey.machine.usable_cores() : survey.partitions[0].cores;
  const bool is_small = cores < 8 && !survey.uses_gpus;
  const bool compares = std::ranges::any_of(survey.offers, &ToolchainOffer::is_chosen);
  return explained("# system: NAME", "the machine's name in the results") +
         explained(is_small ? "models: [lenet, resnet18]" : "models: [alexnet, resnet50]",
                   "`cnnbench models` lists them all") +
         explained(fmt::format("batch_size: {}", is_small ? 8 : 32),
                   "a list, such as [32, 64], runs each") +
         explained("num_batches: 10", "timed steps; for figures to publish, use 100 or auto") +
         explained("num_warmup_batches: 2", "steps before the timed ones") +
         explained(fmt::format("repeats: {}", compares ? 3 : 1),
                   fmt::format("fresh processes for each; {} tell toolchains apart well",
                               kAdvisedRepeats));
}

constexpr std::size_t kMostPartitions = 12;

std::string slurm_lines(const std::vector<slurm::Partition>& partitions) {
  constexpr double kUsualSeconds = 1800;
  std::string text = remark("The partitions, with the most that one of their nodes has:");
  for (const auto& own : partitions | std::views::take(kMostPartitions)) {
    text += remark(fmt::format(
        "  {}{}: {}, {}, {}, {}", own.name, own.is_default ? " (the default)" : "",
        count_or_none(own.nodes, "node"), count_or_none(own.cores, "core"),
        count_or_none(own.gpus, "GPU"),
        own.limit_seconds ? "up to " + format_duration(*own.limit_seconds) : "no time limit"));
  }
  if (partitions.size() > kMostPartitions) text += remark("  `sinfo` lists the others.");
  const double seconds =
      std::min(kUsualSeconds, partitions[0].limit_seconds.value_or(kUsualSeconds));
  return text + explained("slurm:", "any long option of sbatch; each job takes a whole node") +
         fmt::format("  partition: {}\n", yaml_scalar(partitions[0].name)) +
         explained(fmt::format("  time: {}", std::max(1, static_cast<int>(seconds / 60))),
                   "minutes") +
         explained("  # account: NAME", "if your site asks for one");
}

std::string device_lines(const Survey& survey) {
  std::string text = "devices:\n" + explained("  - cpu", survey.partitions.empty()
                                                             ? "all the usable cores"
                                                             : "all the cores of a compute node");
  if (survey.uses_gpus) text += explained("  - gpu", "all the GPUs together");
  if (!survey.gpu_failure.empty())
    text += remark("The native engine could not use a GPU: " + survey.gpu_failure, "  ") +
            "  # - gpu\n";
  std::string on_gpus;
  for (const auto& own : survey.partitions | std::views::take(kMostPartitions)) {
    if (own.gpus > 0)
      on_gpus += fmt::format(
          "  # - {{device: gpu, count: {}, label: {}, slurm: {{partition: {}}}}}\n", own.gpus,
          yaml_scalar(fmt::format("GPUx{}-{}", own.gpus, own.name)), yaml_scalar(own.name));
  }
  return on_gpus.empty()
             ? text
             : text +
                   remark("GPUs cannot be tried from a login node. Remove a # to add them.", "  ") +
                   on_gpus;
}

std::string offer_lines(const ToolchainOffer& offer) {
  const Toolchain& toolchain = offer.toolchain;
  const std::string line =
      fmt::format("{}: {{engine: {}, modules: {}}}\n", yaml_scalar(toolchain.name),
                  name_of(toolchain.engine), yaml_list(toolchain.modules));
  if (offer.is_chosen) return "  " + line;
  return (offer.failure.empty()
              ? ""
              : remark("The next one did not work here: " + offer.failure, "  ")) +
         "  # " + line;
}

std::string toolchain_lines(const Survey& survey) {
  std::string text;
  if (!survey.offers.empty() && !survey.module_trees.empty()) {
    text += explained("modulepath:", "module trees that a new shell or a job would not search");
    for (const std::string& tree : survey.module_trees) text += "  - " + yaml_scalar(tree) + "\n";
  }
  text += explained("toolchains:", "the software to compare; remove a # to add one") +
          explained("  native:", "cnnbench's own engine");
  for (const ToolchainOffer& offer : survey.offers) text += offer_lines(offer);
  if (!survey.offers.empty()) return text;
  return text +
         remark(
             "No module of PyTorch, TensorFlow or JAX was found. Put in an environment of yours:",
             "  ") +
         "  # pytorch: {engine: pytorch, conda: ~/envs/torch}\n"
         "  # jax: {engine: jax, venv: ~/venvs/jax}\n";
}

}  // namespace

std::string first_matrix(const Survey& survey, const std::string& file) {
  std::vector<std::string> parts{heading_lines(survey, file), workload_lines(survey)};
  if (!survey.partitions.empty()) parts.push_back(slurm_lines(survey.partitions));
  parts.insert(parts.end(), {device_lines(survey), toolchain_lines(survey)});
  if (!survey.notes.empty())
    parts.push_back(join(each(survey.notes, [](const auto& note) { return remark(note); }), ""));
  return join(parts, "\n");
}

std::string command_to_start(const Survey& survey, const std::string& file) {
  return fmt::format("cnnbench {} {}", survey.partitions.empty() ? "run" : "submit",
                     shell_quote(file));
}

}  // namespace cnnbench
