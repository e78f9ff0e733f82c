#include "driver/campaign.hpp"

#include <map>

#include "driver/ceilings.hpp"
#include "driver/progress.hpp"
#include "driver/result.hpp"
#include "launch/launch.hpp"
#include "models/catalogue.hpp"

namespace cnnbench {
namespace {

/// Roughly proportional to the time of one step.
double step_work(const Cell& cell) {
  static std::map<std::string, double> macs;
  if (!macs.contains(cell.model)) {
    macs[cell.model] = static_cast<double>(forward_macs(find_model(cell.model).build()));
  }
  return macs[cell.model] * cell.recipe.batch_size * (cell.recipe.training() ? 3 : 1) /
         cell.device.count();
}

double run_work(const Cell& cell) {
  return step_work(cell) * (cell.num_batches + cell.num_warmup_batches);
}

double total_work(const std::vector<Cell>& cells) {
  double work = 0;
  for (const Cell& cell : cells) work += run_work(cell) * cell.repeats;
  return work;
}

bool differ_only_by_toolchain(const Cell& a, const Cell& b) {
  return a.model == b.model && a.swept == b.swept && a.device.position == b.device.position;
}

class Campaign {
 public:
  Campaign(const std::vector<Cell>& cells, const Machine& machine, const ResultFolder& folder)
      : cells_(cells),
        machine_(machine),
        folder_(folder),
        runs_(cells.size()),
        progress_(total_work(cells)) {
    for (const Cell& cell : cells) {
      folder.write_result(results_.emplace_back(make_result(cell, machine, {})));
    }
    folder.write_tables(results_);
  }

  // Repeats go round the toolchains, there and back, so that drift favours none of them.
  std::vector<Json> run() {
    for (std::size_t first = 0, end = 0; first < cells_.size(); first = end) {
      while (end < cells_.size() && differ_only_by_toolchain(cells_[first], cells_[end])) ++end;
      for (int repeat = 1; repeat <= cells_[first].repeats; ++repeat) {
        for (std::size_t i = first; i < end && stop_signal() == 0; ++i) {
          run_once(repeat % 2 == 1 ? i : end - 1 - (i - first), repeat);
        }
      }
    }
    return results_;
  }

 private:
  void run_once(std::size_t index, int repeat) {
    const Cell& cell = cells_[index];
    std::vector<Run>& runs = runs_[index];
    double work_left = run_work(cell);
    if (runs.empty() || runs.back().status == Status::kOk) {
      const std::string title = fmt::format("[{}/{}] {}", index + 1, cells_.size(), cell.name);
      progress_.begin(cell.repeats > 1
                          ? fmt::format("{}, repeat {} of {}", title, repeat, cell.repeats)
                          : title);
      const auto on_event = [&](const Json& event) {
        if (!event.contains("seconds")) return;
        progress_.advance(step_work(cell));
        work_left -= step_work(cell);
      };
      runs.push_back(run_cell(cell, machine_, Task::kBenchmark, folder_.cell_folder(cell.name),
                              repeat,
                              {.on_event = on_event, .on_tick = [&] { progress_.tick(); }}));
      record(index);
      if (repeat == cell.repeats || runs.back().status != Status::kOk)
        announce(title, results_[index]);
    }
    progress_.drop(work_left);
  }

  void record(std::size_t index) {
    Json& result = results_[index] = make_result(cells_[index], machine_, runs_[index]);
    if (result["status"] == "ok") {
      if (const auto peak = peaks_.flops_per_second(cells_[index]))
        add_percent_of_peak(cells_[index], *peak, result);
    }
    folder_.write_result(results_[index]);
    folder_.write_tables(results_);
  }

  void announce(const std::string& title, const Json& result) {
    progress_.say(fmt::format("{}: {}", title, describe_result(result)));
    for (const Json& warning : result.at("warnings"))
      progress_.say("  warning: " + warning.get<std::string>());
  }

  const std::vector<Cell>& cells_;
  const Machine& machine_;
  const ResultFolder& folder_;
  std::vector<std::vector<Run>> runs_;
  std::vector<Json> results_;
  Progress progress_;
  Peaks peaks_{machine_};
};

}  // namespace

std::vector<Json> run_campaign(const std::vector<Cell>& cells, const Machine& machine,
                               const ResultFolder& folder) {
  return Campaign(cells, machine, folder).run();
}

}  // namespace cnnbench
