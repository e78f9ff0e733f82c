#include "results/folder/training_times.hpp"

#include <map>

#include "base/fold.hpp"
#include "results/folder/tables.hpp"

namespace cnnbench {
namespace {

std::string device_of(const Result& result) {
  return fmt::format("{} with {}", result.label, result.toolchain);
}

std::string estimate_text(const Result& result) {
  std::string text = figure_text(result.hours_to_train) + " hours";
  if (result.hours_to_train_low) {
    text += fmt::format(" (95%{}: {})", result.has_repeats() ? "" : " within one process",
                        hours_interval(result));
  }
  if (result.kwh_to_train)
    text += fmt::format(", {} kWh by {}", figure_text(result.kwh_to_train), result.energy_source);
  if (result.su_to_train)
    text += fmt::format(" and {} service units", figure_text(result.su_to_train));
  return text;
}

/// The cells that have the figure, from the least.
std::vector<const Result*> ranked(std::vector<const Result*> cells,
                                  Result::Number Result::*figure) {
  std::erase_if(cells, [&](const Result* cell) { return !(cell->*figure); });
  std::ranges::stable_sort(cells, {}, [&](const Result* cell) { return *(cell->*figure); });
  return cells;
}

std::string workload_text(const std::string& name, const std::vector<const Result*>& cells) {
  const auto by_time = ranked(cells, &Result::hours_to_train);
  const auto by_cost = ranked(cells, &Result::su_to_train);
  const Result& fastest = *by_time[0];
  const bool cheapest_too = !by_cost.empty() && by_cost[0] == &fastest;
  std::string text =
      fmt::format("{}: the fastest{} is {}, at {}", name, cheapest_too ? " and the cheapest" : "",
                  device_of(fastest), estimate_text(fastest));
  if (by_time.size() > 1 && by_time[1]->ci_high && fastest.ci_low &&
      by_time[1]->ci_high >= fastest.ci_low)
    text += fmt::format(", though {} may be as fast", device_of(*by_time[1]));
  if (!by_cost.empty() && !cheapest_too) {
    text += fmt::format("; the cheapest is {}, at {}", device_of(*by_cost[0]),
                        estimate_text(*by_cost[0]));
  }
  text += ".";
  if (!by_cost.empty() && by_cost.size() < cells.size())
    text += " Devices without a price in su_rates are not counted as cheap.";
  // A command has no `data` unless the matrix gives it some.
  const auto is_synthetic = [](const Result* cell) {
    return cell->data.empty() || cell->data == "synthetic";
  };
  if (std::ranges::any_of(cells, is_synthetic))
    text += " This rests on synthetic data, so it leaves out the time to read yours.";
  return text;
}

}  // namespace

std::vector<std::string> training_times(const std::vector<Result>& results) {
  const bool several_systems = std::ranges::any_of(
      results, [&](const Result& result) { return result.system != results[0].system; });
  const auto name_of_row = [&](const Result& result) {
    return row_name(result) + (several_systems ? " on " + result.system : "");
  };
  std::vector<std::string> names;
  std::map<std::string, std::vector<const Result*>> workloads;
  for (const Result& result : results) {
    if (!result.ok() || !result.hours_to_train) continue;
    const std::string name = fmt::format("To train {} for {}", name_of_row(result), result.job);
    if (!workloads.contains(name)) names.push_back(name);
    workloads[name].push_back(&result);
  }
  std::vector<std::string> lines =
      each(names, [&](const std::string& name) { return workload_text(name, workloads[name]); });
  for (const Result& result : results) {
    if (!result.accuracy || !result.target_accuracy) continue;
    const std::string cell = fmt::format("{} on {}", name_of_row(result), device_of(result));
    if (result.seconds_to_target) {
      lines.push_back(fmt::format(
          "{} reached an accuracy of {} after {} seconds of training; the target was {}.", cell,
          figure_text(result.accuracy), figure_text(result.seconds_to_target),
          *result.target_accuracy));
    } else if (result.accuracy < result.target_accuracy) {
      lines.push_back(fmt::format("{} did not reach an accuracy of {}; its best was {}.", cell,
                                  *result.target_accuracy, figure_text(result.accuracy)));
    }
  }
  return lines;
}

std::string training_times_text(const std::vector<Result>& results) {
  const std::vector<std::string> lines = training_times(results);
  return lines.empty() ? "" : join(lines, "\n") + "\n\n";
}

std::string hours_interval(const Result& result) {
  if (!result.hours_to_train_low) return "";
  return fmt::format("{} to {}", figure_text(result.hours_to_train_low),
                     figure_text(result.hours_to_train_high));
}

}  // namespace cnnbench
