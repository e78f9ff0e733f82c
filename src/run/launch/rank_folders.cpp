#include "run/launch/rank_folders.hpp"

#include <thread>

#include "base/affinity.hpp"
#include "base/process.hpp"
#include "run/launch/rank_runs.hpp"

namespace cnnbench {
namespace {

fs::path report_of_rank(const fs::path& cell_folder, int rank) {
  return rank_folder(cell_folder, rank) / "run.json";
}

std::vector<int> read_failures(const fs::path& abort_file, int ranks) {
  std::vector<int> failures;
  for (const std::string& line : split(system_text(abort_file), '\n')) {
    if (const auto rank = parse_integer(line); rank >= 0 && rank < ranks)
      failures.push_back(static_cast<int>(*rank));
  }
  return failures;
}

}  // namespace

fs::path rank_folder(const fs::path& cell_folder, int rank) {
  return cell_folder / fmt::format("rank-{}", rank);
}

void keep_to_cores(const Machine& share, int rank) {
  std::vector<int> cpus;
  for (const Core& core : share.topology.cores)
    cpus.insert(cpus.end(), core.cpus.begin(), core.cpus.end());
  if (!pin_this_thread(cpus))
    throw Error("cannot keep rank {} to CPUs {}: {}", rank, format_cpus(cpus), last_system_error());
}

Run run_rank(const Cell& cell, const Machine& share, Task task, const fs::path& cell_folder,
             int rank, int repeat, Watch watch) {
  const fs::path abort_file = cell_folder / "abort";
  watch.cancelled = [&] { return !system_text(abort_file).empty(); };
  Run run = run_worker(cell, share, task, RunFiles(rank_folder(cell_folder, rank), repeat),
                       std::move(watch), rank);
  write_file(report_of_rank(cell_folder, rank), json_line(rank_run_to_json(run)));
  if (run.status == Status::kOk) return run;
  // Other ranks that wait in vain are about to say so, which tells them from the one at fault.
  if (run.blames && stop_signal() == 0) std::this_thread::sleep_for(std::chrono::seconds(3));
  if (run.status != Status::kIncomplete) append_to_file(abort_file, fmt::format("{}\n", rank));
  return run;
}

bool has_reported(const fs::path& cell_folder, int rank) {
  return exists_on_shared_disk(report_of_rank(cell_folder, rank));
}

Run run_without_report() { return {Status::kFailed, "it ended without a report"}; }

Run gather_ranks(const Cell& cell, const fs::path& cell_folder) {
  std::vector<Run> runs(cell.device.ranks(), run_without_report());
  for (int rank = 0; rank < cell.device.ranks(); ++rank) {
    if (has_reported(cell_folder, rank))
      runs[rank] = rank_run_from_json(Json::parse(read_file(report_of_rank(cell_folder, rank))));
  }
  return combine_ranks(cell, runs, read_failures(cell_folder / "abort", cell.device.ranks()));
}

}  // namespace cnnbench
