#include "run/slurm/jobs.hpp"

#include "base/fold.hpp"
#include "base/process.hpp"
#include "base/units.hpp"

namespace cnnbench {
namespace {

constexpr int kRowsPerTask = 8;

SlurmOptions resources(const std::vector<const Cell*>& cells) {
  SlurmOptions options = cells[0]->device.slurm;
  int gpus = 0;
  int cores = 0;
  bool compares = false;
  for (const Cell* cell : cells) {
    const DeviceChoice& device = cell->device;
    if (device.device == Device::kGpu)
      gpus = std::max(
          {gpus, device.gpus, device.gpu_ids.empty() ? 0 : std::ranges::max(device.gpu_ids) + 1});
    const ThreadRequest& asked = device.asked;
    const int wanted = asked.cores > 0 ? asked.cores
                                       : asked.intra_threads * std::max(1, asked.inter_threads) *
                                             device.ranks_per_node;
    // A probe may have taken its ranks from the login node's NUMA nodes.
    if (cell->probe() == nullptr || value_or(options, "exclusive", "") == "false")
      cores = std::max({cores, wanted, device.ranks_per_node});
    compares = compares || cell->toolchain.position != cells[0]->toolchain.position;
  }
  if (compares) options["exclusive"] = "";
  options.emplace("exclusive", "");
  if (options["exclusive"] != "false" && !options.contains("mem-per-cpu") &&
      !options.contains("mem-per-gpu"))
    options.emplace("mem", "0");
  options.emplace("nodes", std::to_string(cells[0]->device.nodes));
  if (cores > 1 && !options.contains("ntasks") && !options.contains("ntasks-per-node")) {
    options.emplace("ntasks-per-node", "1");
    // Slurm's CPUs are hardware threads, unless it is told to take one of each core.
    if (options.emplace("cpus-per-task", std::to_string(cores)).second && !options.contains("hint"))
      options.emplace("threads-per-core", "1");
  }
  if (gpus > 0 && !options.contains("gpus") && !options.contains("gpus-per-node"))
    options.emplace("gres", fmt::format("gpu:{}", gpus));
  return options;
}

bool asks_for_gpus(const SlurmOptions& options) {
  return std::ranges::any_of(options, [](const auto& option) {
    return option.first.starts_with("gpus") ||
           (option.first == "gres" && option.second.find("gpu") != std::string::npos);
  });
}

std::vector<std::string> arguments_of(const Overrides& overrides) {
  auto arguments = each(overrides.set, [](const std::string& value) { return "--set=" + value; });
  for (const std::string& value : overrides.only) arguments.push_back("--only=" + value);
  return arguments;
}

std::string header(const std::string& name, SlurmOptions options, const fs::path& folder) {
  std::string output;
  for (const char c : (folder / "logs").string()) output += c == '%' ? "%%" : std::string(1, c);
  options.insert({{"job-name", "cnnbench-" + name},
                  {"output", output + "/%x-%j.out"},
                  {"open-mode", "append"},
                  {"export", "NONE"},
                  {"get-user-env", ""},
                  {"signal", "B:USR1@120"}});
  std::string text = "#!/bin/bash\n";
  for (const auto& [key, value] : options) {
    if (value != "false")
      text += fmt::format("#SBATCH --{}{}\n", key, value.empty() ? "" : "=\"" + value + "\"");
  }
  // The matrix's relative paths start from here, wherever the script is submitted again.
  return text +
         fmt::format("source {} || exit 2\ncd {}\nfolder={}\nnote_nodes \"$folder/logs\"\n",
                     shell_quote((install_prefix() / "share/cnnbench/jobs/common.bash").string()),
                     shell_quote(fs::current_path().string()), shell_quote(folder.string()));
}

std::string run_lines(const BatchJob& job, std::string_view more) {
  std::string text =
      "trap 'echo $SECONDS $((SLURM_CPUS_ON_NODE * SLURM_JOB_NUM_NODES)) \\\n"
      "  $((SLURM_GPUS_ON_NODE * SLURM_JOB_NUM_NODES)) >> \"$folder/logs/$SLURM_JOB_ID.usage\"' "
      "EXIT\n"
      "run_matrix - \"$folder/matrix.yaml\" --resume ";
  text += more;
  for (const std::string& argument : job.arguments) text += " " + shell_quote(argument);
  return text + "\n";
}

}  // namespace

std::vector<BatchJob> plan_jobs(const Matrix& matrix, const Overrides& overrides, int most_tasks) {
  std::map<std::pair<int, int>, std::vector<const Cell*>> groups;
  std::map<int, std::set<int>> node_counts;
  for (const Cell& cell : matrix.cells) {
    groups[{matrix.lists_devices ? cell.device.entry : 0, cell.device.nodes}].push_back(&cell);
    node_counts[cell.device.entry].insert(cell.device.nodes);
  }
  std::vector<BatchJob> jobs;
  for (const auto& [key, cells] : groups) {
    const auto [entry, nodes] = key;
    BatchJob job{fmt::format("{}{}", name_of(cells[0]->device.device), jobs.size() + 1),
                 resources(cells), arguments_of(overrides)};
    if (entry > 0) job.arguments.push_back(fmt::format("--only=entry={}", entry));
    // An exclusive job is given its node's GPUs too, and would add cells for them.
    const auto on_gpu = [](const Cell* cell) { return cell->device.device == Device::kGpu; };
    if (entry == 0 && std::ranges::none_of(cells, on_gpu) && !asks_for_gpus(job.options))
      job.arguments.emplace_back("--only=device=cpu");
    if (node_counts[entry].size() > 1)
      job.arguments.push_back(fmt::format("--only=nodes={}", nodes));
    int rows = 0;
    for (std::size_t i = 0; i < cells.size(); ++i)
      rows += i == 0 || !differ_only_by_toolchain(*cells[i - 1], *cells[i]) ? 1 : 0;
    job.tasks = std::clamp(divide_up(rows, kRowsPerTask), 1,
                           std::max(1, most_tasks / static_cast<int>(groups.size())));
    jobs.push_back(std::move(job));
  }
  return jobs;
}

BatchJob plan_node_job(const Matrix& matrix, const Overrides& overrides) {
  require_expected_models(matrix, {matrix.probes.begin(), matrix.probes.end()});
  std::vector<const Cell*> cells;
  for (const Cell& cell : matrix.cells) {
    if (cell.device.nodes > 1)
      throw InputError("--each-node cannot run {}, which needs {} nodes", cell.name,
                       cell.device.nodes);
    cells.push_back(&cell);
  }
  BatchJob job{"node", resources(cells), arguments_of(overrides)};
  job.options["nodes"] = "1";
  job.options.erase("nodelist");
  if (matrix.expect.gpus > 0)
    job.options.emplace("gres", fmt::format("gpu:{}", matrix.expect.gpus));
  if (std::ranges::min(cells, {}, &Cell::repeats)->repeats < 2)
    job.arguments.emplace_back("--set=repeats=2");
  return job;
}

std::string job_script(const BatchJob& job, const fs::path& folder) {
  SlurmOptions options = job.options;
  if (job.tasks > 1) options["array"] = fmt::format("1-{}", job.tasks);
  return header(job.name, options, folder) + "task=${SLURM_ARRAY_TASK_ID:-1}\n" +
         run_lines(job, fmt::format("--out \"$folder/parts/{}-$task\" --part \"$task/{}\"",
                                    job.name, job.tasks));
}

std::string node_script(const BatchJob& job, const fs::path& folder) {
  // The node's health is read again afterwards, since the load may bring faults out.
  return header(job.name, job.options, folder) + R"("$cnnbench" node --json > "$1.json"
check_health() { "$cnnbench" node --health --json > "$1.health.json"; }
check_health "$1"
)" + run_lines(job, "--out \"$1\"") +
         "status=$?\ncheck_health \"$1\"\nexit $status\n";
}

std::string fabric_script(const BatchJob& job, const fs::path& folder) {
  return header(job.name, job.options, folder) +
         run_lines(job, R"(--out "$1" --only "nodes=$SLURM_JOB_NUM_NODES")");
}

std::string merge_script(const BatchJob& like, const fs::path& folder) {
  SlurmOptions options{{"time", "10"}, {"ntasks", "1"}, {"signal", "false"}};
  for (const char* key : {"account", "partition", "qos", "reservation", "clusters"}) {
    if (like.options.contains(key)) options[key] = like.options.at(key);
  }
  return header("merge", options, folder) + "\"$cnnbench\" status \"$folder\"\n";
}

}  // namespace cnnbench
