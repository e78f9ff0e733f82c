#include "run/launch/ranks.hpp"

#include <ranges>
#include <thread>

#include "base/fold.hpp"
#include "base/process.hpp"
#include "run/launch/ending.hpp"

#include "run/launch/rank_folders.hpp"
#include "run/launch/script.hpp"
#include "run/matrix/keys.hpp"

namespace cnnbench {
namespace {

/// `ranks.json`: what the driver tells `cnnbench rank`.
struct Orders {
  Task task = Task::kBenchmark;
  int repeat = 1;
  ByName<std::string> settings{};  ///< those that do not have their default
  bool dropout = true;
  int accuracy_every = 0;
  Toolchain toolchain{};
  DeviceChoice device{};

  std::int64_t cores = 0;  ///< that the job has on a node
  CNNBENCH_RECORD(task, repeat, settings, dropout, accuracy_every, toolchain, device, cores)
};

Orders orders_for(const Cell& cell, const Machine& machine, Task task, int repeat) {
  Orders orders{task,
                repeat,
                {},
                cell.recipe.dropout,
                cell.recipe.accuracy_every,
                cell.toolchain,
                cell.device,
                std::ssize(machine.topology.cores)};
  orders.device.ranks_per_node = cell.device.ranks_on_node();
  for (const Setting& setting : all_keys()) {
    if (!setting.is_default(cell)) orders.settings.set(setting.key, setting.show(cell));
  }
  return orders;
}

Cell cell_of_orders(const Orders& orders) {
  Cell cell{.recipe = {.dropout = orders.dropout, .accuracy_every = orders.accuracy_every},
            .device = orders.device,
            .toolchain = orders.toolchain};
  for (const Setting& setting : all_keys()) {
    if (const std::string* text = orders.settings.find(setting.key)) setting.set(cell, *text);
  }
  return cell;
}

int own_rank() {
  for (const char* name : {"CNNBENCH_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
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
  if (cell.needs_mpi() && cell.toolchain.container_runtime == ContainerRuntime::kPyxis)
    throw UnavailableError("MPI cannot join ranks under Pyxis; use `container_runtime: enroot`");
  if (device.device == Device::kCpu) place({device.ranks_per_node * device.threads.cores}, machine);
}

/// Sites differ in whether and how they bind tasks, so every rank is started on all the job's
/// cores, and keeps to its own share of them.
Machine take_share(const Orders& orders, int rank) {
  const int local = rank % orders.device.ranks_per_node;
  Machine machine = this_machine(orders.cores);
  if (orders.device.device == Device::kGpu) {
    machine = part_near(machine, bus_ids_of(machine, orders.device.gpu_positions()), local);
  } else {
    machine = part_of(machine, local, orders.device.ranks_per_node);
  }
  keep_to_cores(machine, rank);
  return machine;
}

}  // namespace

bool has_several_processes(const Cell& cell) {
  const DeviceChoice& device = cell.device;
  const Engine engine = cell.toolchain.engine;
  const bool one_for_a_node =
      device.device == Device::kGpu &&
      (device.hybrid || engine == Engine::kTensorFlow || engine == Engine::kJax);
  return engine != Engine::kCommand && cell.component.obstacle.empty() &&
         (one_for_a_node ? device.nodes : device.ranks()) > 1;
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
  for (const char* stale : {"roll", "rendezvous"}) fs::remove_all(folder / stale);
  // It is there from the start, since NFS would remember its absence.
  write_file(folder / "abort", "");
  for (int rank = 0; rank < cell.device.ranks(); ++rank) {
    RunFiles(rank_folder(folder, rank), repeat).clear();
    fs::remove(rank_folder(folder, rank) / "run.json");
  }
  write_file(folder / "ranks.json", json_document(encode(orders_for(cell, machine, task, repeat))));
  write_file(folder / "ranks.sh", ranks_script(cell, machine));
  // The ranks keep their own limits. This one is for a launcher that never starts them.
  watch.timeout_seconds = cell.timeout > 0 ? cell.timeout + 30 : 0;
  const Observation seen = supervise(
      folder / "ranks.sh", RunFiles(rank_folder(folder, 0), repeat).events, files.log, watch);
  const bool any_report = std::ranges::any_of(std::views::iota(0, cell.device.ranks()),
                                              [&](int rank) { return has_reported(folder, rank); });
  Run run = any_report ? gather_ranks(cell, folder) : run_without_report();
  if (const Failure failure = abnormal_end(seen);
      failure && (!any_report || seen.ending != Ending::kByItself))
    set_status(run, failure);
  run.time_seconds = seen.exit.wall_seconds;
  return run;
}

bool supervise_rank(const fs::path& cell_folder) {
  const int rank = own_rank();
  const bool has_launcher = !environment_variable("CNNBENCH_RANK");
  const auto orders = decoded<Orders>(Json::parse(read_file(cell_folder / "ranks.json")));
  Cell cell = cell_of_orders(orders);
  if (cell.device.device == Device::kGpu) cell.device.threads = {};

  const Run run =
      run_rank(cell, take_share(orders, rank), orders.task, cell_folder, rank, orders.repeat);
  if (run.status == Status::kOk) return true;
  // Once a rank exits a launcher kills the rest, so they get a moment to report.
  if (has_launcher && stop_signal() == 0) std::this_thread::sleep_for(std::chrono::seconds(2));
  return false;
}

}  // namespace cnnbench
