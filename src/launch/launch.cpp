#include "launch/launch.hpp"

#include "base/units.hpp"
#include "launch/judge.hpp"
#include "launch/script.hpp"
#include "machine/provenance.hpp"
#include "models/catalogue.hpp"

namespace cnnbench {
namespace {

Run run_launch(const Launch& launch, const fs::path& folder, int repeat, const Watch& watch) {
  write_file(folder / "job.json", json_line(job_to_json(launch.job)));
  write_file(folder / "run.sh", launch.script);
  const std::string suffix = repeat > 1 ? fmt::format("-{}", repeat) : "";
  const fs::path events = folder / fmt::format("events{}.jsonl", suffix);
  const fs::path log = folder / fmt::format("output{}.log", suffix);
  fs::remove(events);
  fs::remove(log);
  Run run = judge(launch.job, supervise(folder / "run.sh", events, log, watch));
  run.warnings.insert(run.warnings.begin(), launch.warnings.begin(), launch.warnings.end());
  return run;
}

}  // namespace

Launch prepare(const Cell& cell, const Machine& machine, Task task) {
  if (cell.device.device == Device::kGpu) throw UnavailableError("this build has no GPU engine");
  const Placement placement = place(cell.device.threads, machine);
  Job job{.task = task,
          .device = cell.device.device,
          .recipe = cell.recipe,
          .num_batches = cell.num_batches,
          .num_warmup_batches = cell.num_warmup_batches,
          .pools = placement.pools,
          .graph = find_model(cell.model).build()};
  Script script = make_script(job, cell.toolchain);
  script.warnings.insert(script.warnings.end(), placement.warnings.begin(),
                         placement.warnings.end());
  return {std::move(job), script.text, script.warnings};
}

Run run_cell(const Cell& cell, const Machine& machine, Task task, const fs::path& folder,
             int repeat, Watch watch) {
  watch.timeout_seconds = cell.timeout_seconds;
  watch.watchdog_seconds = cell.watchdog_seconds;
  const std::string started = utc_now();
  Run run;
  try {
    run = run_launch(prepare(cell, machine, task), fs::absolute(folder), repeat, watch);
  } catch (const UnavailableError& error) {
    run = {Status::kUnavailable, error.what()};
  } catch (const std::exception& error) {
    run = {Status::kFailed, error.what()};
  }
  run.started = started;
  run.host = describe_host();
  return run;
}

}  // namespace cnnbench
