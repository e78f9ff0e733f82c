#include "run/launch/ranks.hpp"

#include <thread>

#include "base/process.hpp"
#include "run/launch/ending.hpp"
#include "run/launch/script.hpp"
#include "run/launch/workload_findings.hpp"
#include "run/matrix/keys.hpp"

namespace cnnbench {
namespace {

fs::path rank_folder(const fs::path& cell_folder, int rank) {
  return cell_folder / fmt::format("rank-{}", rank);
}

/// `ranks.json`: what the driver tells `cnnbench rank`.
struct Orders {
  Task task = Task::kBenchmark;
  int repeat = 1;
  ByName<std::string> settings{};  ///< those that do not have their default
  bool dropout = true;
  Toolchain toolchain{};
  DeviceChoice device{};

  CNNBENCH_RECORD(task, repeat, settings, dropout, toolchain, device)
};

Orders orders_for(const Cell& cell, Task task, int repeat) {
  Orders orders{task, repeat, {}, cell.recipe.dropout, cell.toolchain, cell.device};
  orders.device.ranks_per_node = cell.device.ranks() / cell.device.nodes;
  for (const Setting& setting : all_keys()) {
    if (!setting.is_default(cell)) orders.settings.set(setting.key, setting.show(cell));
  }
  return orders;
}

Cell cell_of_orders(const Orders& orders) {
  Cell cell{.recipe = {.dropout = orders.dropout},
            .device = orders.device,
            .toolchain = orders.toolchain};
  for (const Setting& setting : all_keys()) {
    if (const std::string* text = orders.settings.find(setting.key)) setting.set(cell, *text);
  }
  return cell;
}

int number_from(std::initializer_list<const char*> variables) {
  for (const char* name : variables) {
    if (const auto value = parse_integer(environment_variable(name).value_or("")))
      return static_cast<int>(*value);
  }
  throw InputError("`cnnbench rank` is for srun or mpirun to start");
}

void check_room(const Cell& cell, const Machine& machine) {
  const DeviceChoice& device = cell.device;
  const auto granted = granted_nodes();
  if (device.nodes > granted)
    throw UnavailableError("{} nodes were asked for, and this job has {}", device.nodes, granted);
  if (cell.toolchain.engine != Engine::kNative && cell.toolchain.engine != Engine::kPyTorch) {
    throw UnavailableError("the engine {} runs on one node and in one process",
                           name_of(cell.toolchain.engine));
  }
  if (device.device == Device::kCpu) place({device.ranks_per_node * device.threads.cores}, machine);
}

/// A hung rank is the idle one, since the others spin while they wait for it. Otherwise the rank to
/// blame is the first that failed by itself.
std::size_t find_culprit(const std::vector<Run>& runs, const fs::path& abort_file) {
  if (std::ranges::count(runs, Status::kTimeout, &Run::status) > 0) {
    return std::ranges::max_element(runs, {},
                                    [](const Run& run) { return run.idle_seconds.value_or(0); }) -
           runs.begin();
  }
  const auto first = parse_integer(split(system_text(abort_file), '\n')[0]);
  if (first && *first >= 0 && *first < std::ssize(runs)) return *first;
  const auto lost = std::ranges::find(runs, Status::kFailed, &Run::status);
  return (lost != runs.end() ? lost : std::ranges::find(runs, Status::kIncomplete, &Run::status)) -
         runs.begin();
}

Run combine(const std::vector<Run>& runs, bool has_checksums, const fs::path& abort_file) {
  Run run = runs[0];
  const auto host = [&](std::size_t rank) {
    return runs[rank].provenance.host.get<std::string>("name").value_or("an unknown host");
  };
  if (std::ranges::any_of(runs, [](const Run& own) { return own.status != Status::kOk; })) {
    const std::size_t rank = find_culprit(runs, abort_file);
    const auto late = std::ranges::find(runs, Status::kTimeout, &Run::status);
    const Run& cause = late != runs.end() ? *late : runs.at(rank);
    set_status(run,
               {{cause.status, fmt::format("rank {} on {}: {}", rank, host(rank), cause.reason)}});
    return run;
  }
  for (std::size_t rank = 1; rank < runs.size(); ++rank) {
    if (run.input) add_input(*run.input, runs[rank].input.value());
    run.cores_busy += runs[rank].cores_busy;
    run.gpus.insert(run.gpus.end(), runs[rank].gpus.begin(), runs[rank].gpus.end());
    run.peak_memory_mb = std::max(run.peak_memory_mb, runs[rank].peak_memory_mb);
    for (const std::string& warning : runs[rank].warnings) {
      run.warnings.push_back(fmt::format("rank {}: {}", rank, warning));
    }
  }
  if (constexpr std::size_t kMostWarnings = 20; run.warnings.size() > kMostWarnings) {
    const std::size_t more = run.warnings.size() - kMostWarnings;
    run.warnings.resize(kMostWarnings);
    run.warnings.push_back(fmt::format("{} more warnings are in the ranks' run.json", more));
  }
  if (!has_checksums) return run;
  const auto waited = [&](std::size_t rank) {
    return runs[rank].communication->wait_seconds.value_or(0);
  };
  std::size_t slowest = 0;
  double waiting = 0;
  for (std::size_t rank = 0; rank < runs.size(); ++rank) {
    if (!runs[rank].communication) throw Error("rank {} reported no checksum of its weights", rank);
    if (runs[rank].communication->weights_checksum != run.communication->weights_checksum) {
      set_status(
          run, {{Status::kFailed, fmt::format("rank {} on {} ended with other weights than rank 0",
                                              rank, host(rank))}});
    }
    waiting += waited(rank) / static_cast<double>(runs.size());
    if (waited(rank) < waited(slowest)) slowest = rank;
  }
  if (run.communication->wait_seconds) {
    run.communication->wait_seconds = waiting;
    run.communication->slowest_rank = slowest;
    run.communication->slowest_host = host(slowest);
  }
  return run;
}

}  // namespace

bool needs_launcher(const Cell& cell) {
  const DeviceChoice& device = cell.device;
  return cell.toolchain.engine != Engine::kCommand &&
         (device.device == Device::kCpu ? device.ranks() : device.nodes) > 1;
}

Cell single_rank(Cell cell) {
  cell.device.nodes = cell.device.ranks_per_node = 1;
  cell.device.hybrid = false;
  cell.device.gpus = std::min(cell.device.gpus, 1);
  cell.device.gpu_ids.resize(std::min<std::size_t>(cell.device.gpu_ids.size(), 1));
  return cell;
}

Run run_ranks(const Cell& cell, const Machine& machine, Task task, const RunFiles& files,
              int repeat, Watch watch) {
  check_room(cell, machine);
  const fs::path& folder = files.folder;
  for (const char* stale : {"abort", "rendezvous"}) fs::remove(folder / stale);
  for (int rank = 0; rank < cell.device.ranks(); ++rank) {
    RunFiles(rank_folder(folder, rank), repeat).clear();
    fs::remove(rank_folder(folder, rank) / "run.json");
  }
  write_file(folder / "ranks.json", json_document(encode(orders_for(cell, task, repeat))));
  write_file(folder / "ranks.sh", ranks_script(cell));
  // The ranks keep their own limits. This one is for a launcher that never starts them.
  watch.timeout_seconds = cell.timeout > 0 ? cell.timeout + 30 : 0;
  const Observation seen = supervise(
      folder / "ranks.sh", RunFiles(rank_folder(folder, 0), repeat).events, files.log, watch);
  std::vector<Run> runs;
  int reports = 0;
  for (int rank = 0; rank < cell.device.ranks(); ++rank) {
    const auto text = read_system_file(rank_folder(folder, rank) / "run.json");
    runs.push_back(text ? decoded<Run>(Json::parse(*text))
                        : Run{Status::kFailed, "it ended without a report"});
    reports += text ? 1 : 0;
  }
  const bool has_checksums = task == Task::kBenchmark && cell.recipe.mode != Mode::kInput;
  Run run = reports == 0 ? runs[0] : combine(runs, has_checksums, folder / "abort");
  if (const Failure failure = abnormal_end(seen);
      failure && (reports == 0 || seen.ending != Ending::kByItself))
    set_status(run, failure);
  run.time_seconds = seen.exit.wall_seconds;
  return run;
}

bool supervise_rank(const fs::path& cell_folder) {
  const int rank = number_from({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"});
  const int local = number_from({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"});
  const auto orders = decoded<Orders>(Json::parse(read_file(cell_folder / "ranks.json")));
  Cell cell = cell_of_orders(orders);
  Machine machine = this_machine();
  // srun has given this rank its own cores. Under mpirun all see the whole node.
  if (!environment_variable("SLURM_JOB_ID"))
    machine = part_of(machine, local, cell.device.ranks_per_node);
  if (cell.device.device == Device::kGpu) cell.device.threads = {};
  const RunFiles files(rank_folder(cell_folder, rank), orders.repeat);
  const fs::path abort_file = cell_folder / "abort";
  const Run run = run_worker(cell, machine, orders.task, files,
                             {.cancelled = [&] { return fs::exists(abort_file); }}, rank);
  write_file(files.folder / "run.json", json_line(encode(run)));
  if (run.status == Status::kOk) return true;
  if (run.status != Status::kIncomplete) append_to_file(abort_file, fmt::format("{}\n", rank));
  // Once a rank exits the launcher kills the rest, so they get a moment to report.
  if (stop_signal() == 0) std::this_thread::sleep_for(std::chrono::seconds(2));
  return false;
}

}  // namespace cnnbench
