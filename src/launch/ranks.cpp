#include "launch/ranks.hpp"

#include <thread>

#include "base/process.hpp"
#include "config/keys.hpp"
#include "launch/ending.hpp"
#include "launch/script.hpp"
#include "launch/workload_findings.hpp"

namespace cnnbench {
namespace {

fs::path rank_folder(const fs::path& cell_folder, int rank) {
  return cell_folder / fmt::format("rank-{}", rank);
}

Json orders_to_json(const Cell& cell, Task task, int repeat) {
  Json settings;
  for (const Setting& setting : swept_keys()) settings[setting.key] = setting.show(cell);
  const DeviceChoice& device = cell.device;
  return {{"task", name_of(task)},
          {"settings", settings},
          {"dropout", cell.recipe.dropout},
          {"toolchain", toolchain_to_json(cell.toolchain)},
          {"device", name_of(device.device)},
          {"nodes", device.nodes},
          {"gpu_ids", device.gpu_ids},
          {"ranks_per_node", device.ranks() / device.nodes},
          {"threads",
           {device.threads.cores, device.threads.intra_threads, device.threads.inter_threads}},
          {"limits", {cell.timeout, cell.watchdog, cell.auto_limit}},
          {"repeat", repeat}};
}

Cell cell_from_orders(const Json& orders) {
  const Json& threads = orders.at("threads");
  const Json& limits = orders.at("limits");
  Cell cell{.timeout = limits.at(0),
            .watchdog = limits.at(1),
            .auto_limit = limits.at(2),
            .device = {.device = parse_name<Device>(orders.at("device").get<std::string>()),
                       .threads = {threads.at(0), threads.at(1), threads.at(2)},
                       .gpu_ids = orders.at("gpu_ids"),
                       .nodes = orders.at("nodes"),
                       .ranks_per_node = orders.at("ranks_per_node")},
            .toolchain = toolchain_from_json(orders.at("toolchain"))};
  if (cell.device.device == Device::kGpu) cell.device.gpus = cell.device.ranks_per_node;
  for (const Setting& setting : swept_keys())
    setting.set(cell, orders.at("settings").at(setting.key).get<std::string>());
  cell.recipe.dropout = orders.at("dropout");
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
  const auto granted =
      parse_integer(environment_variable("SLURM_JOB_NUM_NODES").value_or("")).value_or(1);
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
    return std::ranges::max_element(runs, {}, &Run::idle_seconds) - runs.begin();
  }
  const auto first = parse_integer(split(read_system_file(abort_file).value_or(""), '\n')[0]);
  if (first && *first >= 0 && *first < std::ssize(runs)) return *first;
  const auto lost = std::ranges::find(runs, Status::kFailed, &Run::status);
  return (lost != runs.end() ? lost : std::ranges::find(runs, Status::kIncomplete, &Run::status)) -
         runs.begin();
}

Run combine(const std::vector<Run>& runs, bool has_checksums, const fs::path& abort_file) {
  Run run = runs[0];
  const auto host = [&](std::size_t rank) {
    return runs[rank].host.value("name", "an unknown host");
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
    if (!run.input.is_null()) add_input(run.input, runs[rank].input);
    run.cores_busy += runs[rank].cores_busy;
    run.gpus.insert(run.gpus.end(), runs[rank].gpus.begin(), runs[rank].gpus.end());
    run.peak_memory_bytes = std::max(run.peak_memory_bytes, runs[rank].peak_memory_bytes);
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
  std::size_t slowest = 0;
  double waiting = 0;
  for (std::size_t rank = 0; rank < runs.size(); ++rank) {
    const Json& own = runs[rank].communication;
    if (own.at("weights_checksum") != run.communication.at("weights_checksum")) {
      set_status(
          run, {{Status::kFailed, fmt::format("rank {} on {} ended with other weights than rank 0",
                                              rank, host(rank))}});
    }
    waiting += own.value("wait_seconds", 0.0) / static_cast<double>(runs.size());
    if (own.value("wait_seconds", 0.0) < runs[slowest].communication.value("wait_seconds", 0.0))
      slowest = rank;
  }
  if (run.communication.contains("wait_seconds")) {
    run.communication["wait_seconds"] = waiting;
    run.communication["slowest_rank"] = slowest;
    run.communication["slowest_host"] = host(slowest);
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
  write_file(folder / "ranks.json", json_document(orders_to_json(cell, task, repeat)));
  write_file(folder / "ranks.sh", ranks_script(cell));
  // The ranks keep their own limits. This one is for a launcher that never starts them.
  watch.timeout_seconds = cell.timeout > 0 ? cell.timeout + 30 : 0;
  const Observation seen = supervise(
      folder / "ranks.sh", RunFiles(rank_folder(folder, 0), repeat).events, files.log, watch);
  std::vector<Run> runs;
  int reports = 0;
  for (int rank = 0; rank < cell.device.ranks(); ++rank) {
    const auto text = read_system_file(rank_folder(folder, rank) / "run.json");
    runs.push_back(text ? run_from_json(Json::parse(*text))
                        : Run{Status::kFailed, "it ended without a report"});
    reports += text ? 1 : 0;
  }
  const bool has_checksums = task == Task::kBenchmark && cell.recipe.mode != Mode::kInput;
  Run run = reports == 0 ? runs[0] : combine(runs, has_checksums, folder / "abort");
  if (const Failure failure = abnormal_end(seen);
      failure && (reports == 0 || seen.ending != Ending::kByItself))
    set_status(run, failure);
  run.wall_seconds = seen.exit.wall_seconds;
  return run;
}

bool supervise_rank(const fs::path& cell_folder) {
  const int rank = number_from({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"});
  const int local = number_from({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"});
  const Json orders = Json::parse(read_file(cell_folder / "ranks.json"));
  Cell cell = cell_from_orders(orders);
  Machine machine = this_machine();
  // srun has given this rank its own cores. Under mpirun all see the whole node.
  if (!environment_variable("SLURM_JOB_ID"))
    machine = part_of(machine, local, cell.device.ranks_per_node);
  if (cell.device.device == Device::kGpu) cell.device.threads = {};
  const RunFiles files(rank_folder(cell_folder, rank), orders.at("repeat"));
  const fs::path abort_file = cell_folder / "abort";
  const Run run = run_worker(cell, machine, parse_name<Task>(orders.at("task").get<std::string>()),
                             files, {.cancelled = [&] { return fs::exists(abort_file); }}, rank);
  write_file(files.folder / "run.json", json_line(run_to_json(run)));
  if (run.status == Status::kOk) return true;
  if (run.status != Status::kIncomplete) append_to_file(abort_file, fmt::format("{}\n", rank));
  // Once a rank exits the launcher kills the rest, so they get a moment to report.
  if (stop_signal() == 0) std::this_thread::sleep_for(std::chrono::seconds(2));
  return false;
}

}  // namespace cnnbench
