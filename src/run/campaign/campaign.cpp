#include "run/campaign/campaign.hpp"

#include <unistd.h>

#include "base/fold.hpp"
#include "base/process.hpp"
#include "base/units.hpp"
#include "results/folder/result_file.hpp"
#include "results/folder/results.hpp"
#include "run/campaign/batch_search.hpp"
#include "run/campaign/ceilings.hpp"
#include "run/campaign/preflight.hpp"
#include "run/campaign/progress.hpp"
#include "run/campaign/resume.hpp"
#include "run/campaign/scaling.hpp"
#include "run/launch/numa_split.hpp"
#include "run/launch/ranks.hpp"
#include "run/matrix/network.hpp"
#include "system/limits.hpp"

namespace cnnbench {
namespace {

/// A rough figure for a core, which gives a burn-in or a probe its weight beside other cells.
constexpr double kWorkInASecond = 2e10;

/// Roughly proportional to the time of one step.
double step_work(const Cell& cell) {
  if (cell.probe() != nullptr) return kWorkInASecond / 10;
  constexpr double kOfResNet50 = 4e9;  // for a model of which nothing is known yet
  const double macs = cell.user_model.empty() ? network_of(cell).forward_macs : kOfResNet50;
  const int batch = cell.recipe.batch_size == kLargestBatch ? 256 : cell.recipe.batch_size;
  return macs * batch * (cell.recipe.training() ? 3 : 1) * cell.device.ranks() /
         cell.device.count();
}

/// Only the worker counts them.
constexpr double kStepsInAnEpoch = 500;

double run_work(const Cell& cell) {
  if (cell.duration > 0) return kWorkInASecond * cell.duration;
  if (cell.target.is_set()) return step_work(cell) * kStepsInAnEpoch * cell.target.epochs;
  return step_work(cell) *
         ((cell.num_batches == kAutomaticSteps ? 100 : cell.num_batches) + cell.num_warmup_batches);
}

class Campaign {
 public:
  Campaign(const Matrix& matrix, const Machine& machine, const fs::path& folder, Claim& claim)
      : cells_(matrix.cells),
        machine_(machine),
        folder_(folder),
        claim_(claim),
        records_(cells_.size()) {
    read_stored(matrix);
    for (std::size_t i = 0; i < cells_.size() && stop_signal() == 0; ++i) {
      if (!cells_[i].component.obstacle.empty()) continue;
      const Run& preflight = preflight_.check(cells_[i], watch());
      if (preflight.status == Status::kOk)
        require_same_toolchain(records_[i], preflight.provenance.engine, cells_[i], folder_);
      if (preflight.status == Status::kOk && records_[i].runs.empty())
        records_[i].preflight = preflight.provenance.engine;
    }
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      if (records_[i].is_open(cells_[i]))
        progress_.add(run_work(cells_[i]) * (cells_[i].repeats - std::ssize(records_[i].runs)));
      store(i);
    }
    write_all_tables();
  }

  // Repeats go round the toolchains, there and back, so that drift favours none of them.
  std::vector<Result> run() {
    for (std::size_t first = 0, end = 0; first < cells_.size(); first = end) {
      while (end < cells_.size() && differ_only_by_toolchain(cells_[first], cells_[end])) ++end;
      for (int repeat = 1; repeat <= cells_[first].repeats; ++repeat) {
        const std::string round = fmt::format("{} {} {}.{}", utc_text(), ::getpid(), first, repeat);
        for (std::size_t i = first; i < end && stop_signal() == 0; ++i) {
          run_once(repeat % 2 == 1 ? i : end - 1 - (i - first), repeat, round);
        }
      }
    }
    return write_all_tables();
  }

 private:
  void read_stored(const Matrix& matrix) {
    std::map<std::string, std::size_t> index;
    for (std::size_t i = 0; i < cells_.size(); ++i) index[cells_[i].name] = i;
    for (Result& stored : read_results(folder_, IfDamaged::kLost)) {
      const std::string name = stored.cell;
      if (index.contains(name)) {
        resume(index[name], stored);
      } else if (!matrix.names.contains(name) && !stored.lost.has_value()) {
        throw InputError(
            "cannot resume {}: its cell {} is not in the matrix on this machine; choose another "
            "--out",
            folder_.string(), name);
      }
      results_[name] = std::move(stored);
    }
  }

  void resume(std::size_t index, Result& stored) {
    const fs::path file = folder_ / "cells" / cells_[index].name / "result.json";
    if (!stored.runs.empty() && stored.settings.empty()) {
      stored.reason = file.string() + " is damaged";
    } else if (!stored.lost) {
      records_[index] = resume_record(stored, cells_[index], machine_, folder_);
      return;
    }
    fs::path aside = file.string() + ".damaged";
    for (int number = 2; fs::exists(aside); ++number)
      aside = fmt::format("{}.damaged-{}", file.string(), number);
    const bool kept = fs::exists(file);
    if (kept) fs::rename(file, aside);
    progress_.say(fmt::format("{}, so its cell runs again{}", stored.reason,
                              kept ? "; the file is kept as " + aside.filename().string() : ""));
  }

  Watch watch() {
    return {.on_tick = [this] {
      progress_.tick();
      claim_.renew();
    }};
  }

  void run_once(std::size_t index, int repeat, const std::string& round) {
    const Cell& cell = cells_[index];
    Record& record = records_[index];
    if (!record.is_open(cell) || std::ssize(record.runs) >= repeat) return;
    const std::string title = fmt::format("[{}/{}] {}", index + 1, cells_.size(), cell.name);
    progress_.begin(
        cell.repeats > 1 ? fmt::format("{}, repeat {} of {}", title, repeat, cell.repeats) : title);
    double work_left = run_work(cell);
    Watch counting = watch();
    counting.on_event = [&](const Event& event) {
      if (!event.seconds || event.event == Event::kEvaluated) return;
      const double work = cell.duration > 0
                              ? kWorkInASecond * event.count.value_or(0) * *event.seconds
                              : step_work(cell);
      progress_.advance(work);
      work_left -= work;
    };
    record.runs.push_back(measure(cell, record, repeat, counting));
    record.rounds.push_back(round);
    const bool ok = record.runs.back().status == Status::kOk;
    if (ok && !record.peak_flops)
      record.peak_flops = peaks_.flops_per_second(cell, record.runs.back().warnings);
    progress_.add(-work_left - (ok ? 0 : run_work(cell) * (cell.repeats - repeat)));
    const Result& result = store(index);
    // Rebuilding the tables of a huge matrix after every cell would take longer than the cells.
    if (monotonic_seconds() > next_tables_) write_all_tables();
    if (record.is_open(cell)) return;
    progress_.say(fmt::format("{}: {}", title, describe_result(result)));
  }

  Run measure(Cell cell, Record& record, int repeat, const Watch& counting) {
    if (!cell.component.obstacle.empty()) return {Status::kUnavailable, cell.component.obstacle};
    const Run& preflight = preflight_.check(cell, watch());
    if (preflight.status != Status::kOk) return {preflight.status, preflight.reason};
    const fs::path own = folder_ / "cells" / cell.name;
    if (cell.recipe.batch_size == kLargestBatch && record.batch_size == 0) {
      const int parts = count_numa_parts(cell, machine_);
      const BatchSearch search = find_largest_batch(
          [&](int in_part) { return try_batch(cell, parts * in_part, own / "search"); });
      if (search.largest == 0) return search.failure;
      record.batch_size = parts * search.largest;
    }
    if (record.batch_size > 0) cell.recipe.batch_size = record.batch_size;
    Run run = run_cell(cell, machine_, Task::kBenchmark, own, repeat, counting);
    if (run.status == Status::kOk && cell.device.ranks() > 1 && cell.duration == 0 &&
        cell.probe() == nullptr && cell.toolchain.engine != Engine::kCommand &&
        !record.single_rank_rate) {
      measure_scaling(cell, own, record, run);
    }
    return run;
  }

  /// Runs what a cell of several ranks is held against: one rank alone, and the bare all-reduce.
  void measure_scaling(const Cell& cell, const fs::path& own, Record& record, Run& run) {
    const auto measured = [&](const Cell& other, const char* folder, const char* figure,
                              const char* what) {
      const Run done = run_cell(other, machine_, Task::kBenchmark, own / folder, 1, watch());
      if (done.status == Status::kOk) return std::optional(done);
      run.warnings.push_back(fmt::format("no {}, since {} gave {}: {}", figure, what,
                                         name_of(done.status), done.reason));
      return std::optional<Run>();
    };
    Cell alone = single_rank(cell);
    alone.target = {};
    alone.numa_split = NumaSplit::kOff;  // as each of the ranks was
    if (const auto baseline =
            measured(alone, "single-rank", "scaling_efficiency", "one rank alone"))
      record.single_rank_rate = rate_of(*baseline, alone);
    const std::int64_t bytes =
        run.communication.value_or(Communication()).bytes_per_step.value_or(0);
    if (!record.single_rank_rate || bytes == 0 || cell.device.hybrid) return;
    if (const auto probe =
            measured(all_reduce_beside(cell), "all-reduce", "scaling_limit", "all_reduce"))
      record.predicted_communication_seconds = predict_seconds(probe->probe->all_reduce, bytes);
  }

  /// A batch fits if two steps leave a tenth of the memory free, for the longer run to grow into.
  Run try_batch(Cell cell, int batch, const fs::path& folder) {
    cell.recipe.batch_size = batch;
    cell.num_batches = cell.num_warmup_batches = 1;
    cell.duration = 0;
    cell.target = {};
    Watch limited = watch();
    limited.memory_limit = 0.9 * available_memory() / cell.device.ranks_per_node;
    Run run = run_cell(cell, machine_, Task::kBenchmark, folder, 1, limited);
    if (run.status == Status::kOk && run.peak_memory_mb * kMebibyte > limited.memory_limit) {
      return {Status::kOutOfMemory, fmt::format("batch {} takes nearly all the memory", batch)};
    }
    return run;
  }

  const Result& store(std::size_t index) {
    claim_.check();
    Result result = make_result(cells_[index], machine_, records_[index]);
    Result& stored = results_[cells_[index].name];
    if (result_to_json(result) != result_to_json(stored)) write_result(folder_, result);
    return stored = std::move(result);
  }

  std::vector<Result> write_all_tables() {
    const double start = monotonic_seconds();
    std::vector<Result> results = values_in(results_);
    std::ranges::stable_sort(results, {},
                             [](const Result& result) { return result.position.cell; });
    write_tables(folder_, results);
    next_tables_ = results.size() < 100 ? 0 : start + 20 * (monotonic_seconds() - start);
    return results;
  }

  const std::vector<Cell>& cells_;
  const Machine& machine_;
  fs::path folder_;
  Claim& claim_;
  std::vector<Record> records_;
  std::map<std::string, Result> results_;
  double next_tables_ = 0;
  Progress progress_{0};
  Preflight preflight_{machine_, folder_ / "toolchains"};
  Peaks peaks_{machine_};
};

}  // namespace

std::vector<Result> run_campaign(const Matrix& matrix, const Machine& machine,
                                 const fs::path& folder, Claim& claim) {
  fs::create_directory(folder / "cells");
  return Campaign(matrix, machine, folder, claim).run();
}

}  // namespace cnnbench
