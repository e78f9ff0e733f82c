#include <climits>
#include <iostream>

#include "base/fold.hpp"
#include "base/process.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "cli/profile_output.hpp"
#include "cli/train/foreign_flags.hpp"
#include "cli/train/output.hpp"
#include "run/launch/joined_job.hpp"
#include "run/launch/numa_split.hpp"
#include "run/launch/workload_findings.hpp"
#include "run/slurm/allocation.hpp"

namespace cnnbench {
namespace {

// TensorFlow's pools share cores, so its users often ask for more threads than there are cores.
void fit_threads(TrainRequest& request, const Machine& machine) {
  ThreadRequest& threads = request.cell.device.threads;
  const int cores = machine.usable_cores();
  const ThreadRequest asked = complete(threads, machine);
  const bool fits = std::int64_t{asked.intra_threads} * asked.inter_threads <= cores;
  threads = fits ? asked : complete({0, 0, std::min(asked.inter_threads, cores)}, machine);
  if (fits) return;
  request.notes.push_back(fmt::format(
      "{} intra and {} inter threads exceed the {} cores of this {}: using {} intra and {} inter",
      asked.intra_threads, asked.inter_threads, cores, request.joins ? "rank" : "job",
      threads.intra_threads, threads.inter_threads));
}

/// By default mpirun binds each of two ranks to one core, which few of its users know.
std::string describe_joined_job(const JoinedJob& job, const OuterLaunch& launch) {
  return fmt::format(
      "{} train as one job, and rank 0 has {}{}", job.summary(),
      counted(job.share().usable_cores(), "core"),
      job.is_bound() ? fmt::format(", to which {} has bound it", launch.launcher) : "");
}

void print_profile(const TrainRequest& request, const Machine& machine, const Run& run) {
  const Cell& cell = request.cell;
  const auto& operations = run.measured.value().operations;
  std::cout << profile_text(
      operations, measure_ceilings(cell.device, cell.recipe.precision, machine, Task::kCeilings));
  fs::path trace = request.trace_file;
  if (trace.empty()) trace = fmt::format("{}-{}.trace.json", cell.model, utc_text("%Y%m%d-%H%M%S"));
  fs::create_directories(fs::absolute(trace).parent_path());
  write_file(trace, json_line(profile_trace(operations)));
  std::cerr << fmt::format("The last step is in {}, for ui.perfetto.dev\n", trace.string());
}

int train(const Arguments& arguments) {
  const std::optional<OuterLaunch> launch = find_outer_launch();
  if (!launch) slurm::enter_allocation();
  Machine machine = launch ? this_machine(INT_MAX) : this_machine();
  TrainRequest request = read_train_request(arguments.all("WORDS"), machine, launch);
  const Cell& cell = request.cell;
  catch_stop_signals();
  std::optional<JoinedJob> joined;
  if (request.joins) {
    machine = joined.emplace(*launch, cell, machine, request.rendezvous_dir).share();
    request.notes.push_back(describe_joined_job(*joined, *launch));
  } else if (launch) {
    machine = this_machine();
  }
  if (cell.device.device == Device::kCpu) fit_threads(request, machine);
  const Task task = request.profiles ? Task::kProfile : Task::kBenchmark;
  if (joined && launch->rank > 0) {
    const Run own = joined->run(cell, task, {});
    if (!own.reason.empty())
      throw Error("rank {}: {}: {}", launch->rank, name_of(own.status), own.reason);
    return own.status == Status::kOk ? kExitOk : kExitNotOk;
  }

  for (const std::string& note : request.notes) std::cerr << note << '\n';
  TrainOutput output(request, std::cout);
  const Watch watch{.on_event = [&](const Event& event) { output.on_event(event); }};
  const Run run = joined ? joined->run(cell, task, watch)
                         : run_cell(cell, machine, task, TemporaryFolder().path(), 1, watch);
  for (const std::string& warning : run.warnings) std::cerr << "warning: " << warning << '\n';
  if (run.status != Status::kOk) throw Error("{}: {}", name_of(run.status), run.reason);
  output.print_total();
  if (run.numa && run.numa->numa_nodes > 1) std::cerr << describe_numa(*run.numa) << '\n';
  if (run.input) std::cerr << describe_input(*run.input) << '\n';
  if (request.profiles) print_profile(request, machine, run);
  return kExitOk;
}

}  // namespace

Command train_command() {
  const auto foreign =
      each(foreign_flags(), [](const ForeignFlag& flag) { return "--" + flag.option.name; });
  return {
      .name = "train",
      .summary = "Run one benchmark, with the flags and output of tf_cnn_benchmarks",
      .options = train_options(),
      .run = train,
      .examples =
          {"cnnbench train --model=resnet50 --batch_size=32 --num_batches=20",
           "cnnbench train --data_name=cifar10 --model=resnet56 --num_epochs=1",
           "mpirun -n 2 --bind-to none cnnbench train --model=resnet50 --variable_update=horovod"},
      .reads_own_words = true,
      .remarks =
          "The other flags of tf_cnn_benchmarks are noted as having no effect, or refused where "
          "that would change the work that is measured: " +
          join(foreign, " ")};
}

}  // namespace cnnbench
