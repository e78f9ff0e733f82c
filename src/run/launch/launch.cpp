#include "run/launch/launch.hpp"

#include "base/units.hpp"
#include "run/launch/command_judge.hpp"
#include "run/launch/judge.hpp"
#include "run/launch/numa_split.hpp"
#include "run/launch/ranks.hpp"
#include "run/launch/script.hpp"
#include "run/launch/workload_findings.hpp"
#include "run/matrix/network.hpp"
#include "system/health/error_watch.hpp"
#include "system/limits.hpp"
#include "system/provenance.hpp"

namespace cnnbench {
namespace {

/// A DataLoader's workers are processes with cores of their own, and the audit counts only the
/// masks of busy processes. That training or reading had little to do is no fault of a mask.
void excuse_division_of_cores(const Job& job, audit::Report& report) {
  const std::vector<int> own = job.cpus();
  const std::set<int> readers(job.reader_cpus.begin(), job.reader_cpus.end());
  if (std::ranges::includes(report.allowed, std::set<int>(own.begin(), own.end())) ||
      std::ranges::includes(report.allowed, readers))
    std::erase_if(report.findings, [](const Finding& found) { return found.code == "affinity"; });
}

/// An uncorrected error may have spoilt any number, and explains a worker that died or diverged.
void judge_errors(const NewErrors& errors, Run& run) {
  for (const std::string& error : errors.corrected)
    run.warnings.push_back("corrected_errors: " + error);
  if (errors.uncorrected.empty()) return;
  set_status(run, {{Status::kFailed, fmt::format("the hardware failed during the cell: {}{}",
                                                 join(errors.uncorrected, "; "),
                                                 run.reason.empty() ? "" : "; " + run.reason)}});
}

Run run_launch(const Cell& cell, const Launch& launch, const RunFiles& files, Watch watch) {
  const Job& job = launch.job;
  const bool command = cell.toolchain.engine == Engine::kCommand;
  watch.timeout_seconds = cell.timeout;
  watch.watchdog_seconds = cell.watchdog;
  watch.memory_limit = std::min(watch.memory_limit, available_memory());
  if (job.num_batches == kAutomaticSteps && job.recipe.rank == 0 && job.duration_seconds == 0 &&
      !cell.target.is_set())
    watch.auto_limit_seconds = cell.auto_limit;
  watch.timed_throughout = command && job.task == Task::kBenchmark;
  watch.cpus = job.cpus();
  for (const int cpu : job.reader_cpus) {
    if (std::ranges::count(watch.cpus, cpu) == 0) watch.cpus.push_back(cpu);
  }
  watch.gpus = job.own_gpus();
  watch.vendor = launch.vendor;
  // A command may start ranks on nodes that nobody meters.
  watch.meters_node =
      job.recipe.rank % cell.device.ranks_on_node() == 0 && (!command || cell.device.nodes == 1);
  // A daemon starts the workers of these two.
  const ContainerRuntime runtime = cell.toolchain.container_runtime;
  watch.audits = runtime != ContainerRuntime::kDocker && runtime != ContainerRuntime::kPyxis;
  if (job.probes_fabric()) watch.audits = false;
  watch.spins = watch.audits && job.device == Device::kGpu && job.recipe.ranks > 1 &&
                job.data.empty() && cell.toolchain.engine == Engine::kNative;
  write_file(files.folder / "job.json", json_line(job_to_json(job)));
  write_file(files.folder / "run.sh", launch.script);
  std::optional<ErrorWatch> errors;
  if (job.task != Task::kPreflight) errors.emplace(job.device == Device::kGpu);
  Observation seen = supervise(files.folder / "run.sh", files.events, files.log, watch);
  if (seen.audit && (job.device == Device::kGpu || !job.data.empty()))
    audit::excuse_idle_cores(*seen.audit);
  // Readers may be meant to share cores, with each other or with training.
  if (seen.audit && !job.data.empty()) audit::excuse_shared_cores(*seen.audit);
  if (seen.audit && !job.data.empty() && cell.toolchain.engine == Engine::kPyTorch)
    excuse_division_of_cores(job, *seen.audit);
  Run run = command ? judge_command(cell, job.task, seen, files.log)
                    : judge(job, network_of(cell).account, seen);
  run.warnings.insert(run.warnings.begin(), launch.warnings.begin(), launch.warnings.end());
  run.numa = launch.numa;
  if (errors) judge_errors(errors->since_start(seen.gpus), run);
  return run;
}

void check_engine(const Cell& cell, Task task) {
  const Engine engine = cell.toolchain.engine;
  const bool hybrid = cell.device.hybrid;
  if (!cell.component.obstacle.empty()) throw UnavailableError("{}", cell.component.obstacle);
  if (!cell.user_model.empty() && engine != Engine::kPyTorch) {
    throw UnavailableError(
        "{} is written for PyTorch, so it needs a toolchain with `engine: pytorch`, not {}",
        cell.model, name_of(engine));
  }
  if (hybrid && engine != Engine::kNative)
    throw UnavailableError("only the native engine shares a batch between GPUs and cores");
  if (engine == Engine::kCommand && task != Task::kBenchmark && task != Task::kPreflight)
    throw UnavailableError("a command gives no gradients to check");
  if (!cell.data.empty() && (engine == Engine::kTensorFlow || engine == Engine::kJax))
    throw UnavailableError("only the native engine and PyTorch read `data`");
  if (hybrid && !cell.data.empty())
    throw UnavailableError("a hybrid cell leaves no cores for reading `data`");
  if (hybrid && cell.recipe.deterministic)
    throw UnavailableError(
        "a hybrid cell shares its batch by measured rates, so it is not deterministic");
  if (cell.recipe.all_reduce_precision == AllReducePrecision::kHalf && cell.device.ranks() > 1 &&
      engine != Engine::kCommand && !cell.has_half_gradients())
    throw UnavailableError(
        "only the native engine sums in 16 bits, and only on GPUs in bf16 or fp16");
  if (cell.recipe.mode == Mode::kInput && cell.device.device == Device::kGpu)
    throw UnavailableError("mode input uses no GPU; give it `devices: cpu`");
}

void check_vendor(const Cell& cell, Vendor vendor) {
  const Engine engine = cell.toolchain.engine;
  if (cell.device.device != Device::kGpu || vendor == Vendor::kNvidia || engine == Engine::kCommand)
    return;
  if (engine == Engine::kNative || engine == Engine::kTensorFlow) {
    throw UnavailableError(
        "the engine {} needs NVIDIA's GPUs, and these are {}'s; give the matrix a toolchain with "
        "`engine: pytorch` or `engine: jax`, from a build for {}",
        name_of(engine), name_of(vendor), vendor == Vendor::kAmd ? "ROCm" : "XPU");
  }
  // The frameworks would take the setting, and compute some or all layers in fp32.
  if (cell.recipe.precision == Precision::kTf32)
    throw UnavailableError("tf32 is measured only on NVIDIA's GPUs");
}

Machine cores_of(const Component& component, Machine machine) {
  std::erase_if(machine.topology.cores, [&](const Core& core) {
    return core.numa != component.numa.value_or(core.numa) ||
           core.package != component.socket.value_or(core.package);
  });
  return machine;
}

/// Readers get the cores that training leaves. If it leaves none, they share its own.
std::vector<int> reader_cpus(const Cell& cell, const Job& job, const Machine& machine) {
  const std::vector<int> own = job.cpus();
  if (job.device == Device::kGpu)
    return place_readers(own, job.recipe.ranks > 1 ? 1 : cell.device.gpus, 1, cell.readers);
  std::vector<int> spare = place({}, machine).pools.at(0);
  for (const int cpu : own) std::erase(spare, cpu);
  return place_readers(spare.empty() || job.recipe.mode == Mode::kInput ? own : spare, 1, 0,
                       cell.readers);
}

template <class Work>
Run guarded(const fs::path& folder, Work work) {
  const std::string started = utc_text();
  Run run;
  try {
    run = work();
  } catch (const UnavailableError& error) {
    run = {Status::kUnavailable, error.what()};
  } catch (const std::exception& error) {
    run = {Status::kFailed, error.what()};
  }
  std::error_code unknown;
  if (run.status == Status::kFailed && fs::space(folder, unknown).available == 0)
    run.reason = "the disk is full; " + run.reason;
  run.started = started;
  run.provenance.host = describe_host();
  return run;
}

}  // namespace

Launch prepare(const Cell& cell, const Machine& machine, Task task, int rank) {
  const DeviceChoice& device = cell.device;
  const Toolchain& toolchain = cell.toolchain;
  check_engine(cell, task);
  check_vendor(cell, machine.vendor);
  const Placement placement = place(device.threads, cores_of(cell.component, machine));
  Job job{.task = task,
          .device = device.device,
          .recipe = cell.recipe,
          .num_batches = cell.duration > 0 ? kAutomaticSteps : cell.num_batches,
          .num_warmup_batches = cell.num_warmup_batches,
          .pools = placement.pools,
          .pinned = !toolchain.inherits_threads || cell.probe() != nullptr,
          .gpus = device.gpu_positions(),
          .hybrid = device.hybrid,
          .patience_seconds = cell.watchdog / 2,
          .compile = toolchain.compile,
          .variable_update = cell.variable_update,
          .duration_seconds = cell.duration,
          .target_accuracy = cell.target.accuracy,
          .target_epochs = cell.target.epochs,
          .user_model = cell.user_model};
  if (cell.probe() != nullptr) {
    job.probe = cell.model;
    job.probe_mb = cell.probe_mb;
    job.to_host = cell.component.to_host;
  } else if (cell.user_model.empty()) {
    job.graph = graph_of(cell);
  } else {
    job.image_size = cell.image_size;
    job.num_classes = cell.num_classes;
    job.sequence_length = cell.sequence_length;
  }
  if (has_several_processes(cell)) {
    job.recipe.rank = rank;
    job.recipe.ranks = device.ranks();
  }
  if (!cell.data.empty() && toolchain.engine != Engine::kCommand) {
    try {
      job.data = expand_path(cell.data);
    } catch (const InputError& error) {
      throw UnavailableError("{}", error.what());
    }
    job.reader_cpus = reader_cpus(cell, job, machine);
  }
  const std::optional<NumaAccount> numa = split_over_numa_nodes(cell, machine.topology, job);
  return {job, worker_script(cell, job, machine.vendor), placement.warnings, numa, machine.vendor};
}

RunFiles::RunFiles(const fs::path& where, int repeat) : folder(fs::absolute(where)) {
  const std::string suffix = repeat > 1 ? fmt::format("-{}", repeat) : "";
  events = folder / fmt::format("events{}.jsonl", suffix);
  log = folder / fmt::format("output{}.log", suffix);
}

void RunFiles::clear() const {
  fs::create_directories(folder);
  for (const fs::path& file : {events, log, fs::path(events.string() + ".stop")}) fs::remove(file);
}

Run run_worker(const Cell& cell, const Machine& machine, Task task, const RunFiles& files,
               Watch watch, int rank) {
  return guarded(files.folder, [&] {
    const Launch launch = prepare(cell, machine, task, rank);
    Run run = run_launch(cell, launch, files, watch);
    const auto reason = launch.job.numa_parts.empty() ? std::nullopt : reason_to_unsplit(cell, run);
    if (!reason) return run;
    Cell unsplit = cell;
    unsplit.numa_split = NumaSplit::kOff;
    files.clear();
    run = run_launch(unsplit, prepare(unsplit, machine, task, rank), files, std::move(watch));
    run.numa->numa_reason = reason;
    return run;
  });
}

Run run_cell(const Cell& cell, const Machine& machine, Task task, const fs::path& folder,
             int repeat, Watch watch) {
  return guarded(folder, [&] {
    const RunFiles files(folder, repeat);
    files.clear();
    Run run = has_several_processes(cell)
                  ? run_ranks(cell, machine, task, files, repeat, std::move(watch))
                  : run_worker(cell, machine, task, files, std::move(watch));
    if (cell.target.is_set() && run.status == Status::kOk) judge_target(cell.target, run);
    void_if_simulated(task, run);
    return run;
  });
}

}  // namespace cnnbench
