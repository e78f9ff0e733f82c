#include "driver/result.hpp"

#include <algorithm>
#include <cmath>

#include "base/process.hpp"
#include "base/units.hpp"
#include "base/version.hpp"
#include "measure/statistics.hpp"
#include "models/catalogue.hpp"
#include "plan/cost.hpp"
#include "report/sheet.hpp"

namespace cnnbench {
namespace {

std::string device_name(const Cell& cell, const Topology& topology) {
  if (cell.device.device == Device::kCpu) return topology.cpu_name;
  return topology.gpus.empty() ? "" : topology.gpus[0].name;
}

Json describe_cell(const Cell& cell, const Machine& machine) {
  const Recipe& recipe = cell.recipe;
  const DeviceChoice& device = cell.device;
  const bool cpu = device.device == Device::kCpu;
  Json swept = Json::object();
  for (const auto& [key, value] : cell.swept) swept[key] = value;
  return {{"format_version", kFormatVersion},
          {"cnnbench_version", version()},
          {"cell", cell.name},
          {"position",
           {{"cell", cell.position},
            {"device", device.position},
            {"toolchain", cell.toolchain.position}}},
          {"swept", swept},
          {"system", cell.system},
          {"host", host_name()},
          {"toolchain", cell.toolchain.name},
          {"engine", "native"},
          {"model", cell.model},
          {"label", device.label},
          {"device", name_of(device.device)},
          {"device_name", device_name(cell, machine.topology)},
          {"device_count", device.count()},
          {"nodes", 1},
          {"ranks", 1},
          {"intra_threads", cpu ? Json(device.threads.intra_threads) : Json()},
          {"inter_threads", cpu ? Json(device.threads.inter_threads) : Json()},
          {"batch_size", recipe.batch_size},
          {"global_batch_size", std::int64_t{recipe.batch_size} * (cpu ? 1 : device.gpus)},
          {"precision", name_of(recipe.precision)},
          {"mode", name_of(recipe.mode)},
          {"kernels", name_of(recipe.kernels)},
          {"optimizer", name_of(recipe.optimizer)},
          {"learning_rate", recipe.learning_rate},
          {"weight_decay", recipe.weight_decay},
          {"momentum", recipe.momentum},
          {"seed", recipe.seed},
          {"num_batches", cell.num_batches},
          {"num_warmup_batches", cell.num_warmup_batches},
          {"repeats", cell.repeats}};
}

std::pair<Status, std::string> overall_status(const Cell& cell, const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    if (run.status != Status::kOk) return {run.status, run.reason};
  }
  if (runs.empty()) return {Status::kIncomplete, "the run ended before this cell did"};
  if (std::ssize(runs) == cell.repeats) return {Status::kOk, ""};
  return {Status::kIncomplete, fmt::format("{} of {} repeats are done", runs.size(), cell.repeats)};
}

std::vector<double> each(const std::vector<Run>& runs, double Run::*member) {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const Run& run : runs) values.push_back(run.*member);
  return values;
}

void add_figures(const std::vector<Run>& runs, Json& result, std::vector<std::string>& warnings) {
  std::vector<double> rates;
  Estimate rate;
  for (const Run& run : runs) {
    rate = rate_from_steps(run.step_seconds, result["global_batch_size"]);
    rates.push_back(rate.value);
  }
  if (runs.size() > 1) rate = rate_from_repeats(rates);
  result["images_per_second"] = rate.value;
  if (rate.has_interval()) {
    result["ci_low"] = rate.low();
    result["ci_high"] = rate.high();
  }
  result["final_loss"] = runs.back().losses.back();
  result["cores_busy"] = median(each(runs, &Run::cores_busy));

  constexpr double kWideInterval = 1.05;
  if (!rate.has_interval()) {
    warnings.emplace_back("one timed step gives no interval");
  } else if (rate.high() > kWideInterval * rate.value) {
    warnings.emplace_back("the interval is wider than 5%: time more batches or repeats");
  }
  if (result["num_warmup_batches"] == 0)
    warnings.emplace_back("no warm-up: start-up costs are timed");
}

}  // namespace

Json make_result(const Cell& cell, const Machine& machine, const std::vector<Run>& runs) {
  Json result = describe_cell(cell, machine);
  const auto [status, reason] = overall_status(cell, runs);
  result["status"] = name_of(status);
  result["reason"] = reason;
  for (const char* key : {"images_per_second", "ci_low", "ci_high", "time_seconds", "final_loss",
                          "peak_memory_mb", "cores_busy", "percent_of_peak"}) {
    result[key] = nullptr;
  }
  std::vector<std::string> warnings;
  Json records = Json::array();
  for (const Run& run : runs) {
    records.push_back(run_to_json(run));
    for (const std::string& warning : run.warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }
  if (status == Status::kOk) add_figures(runs, result, warnings);
  if (!runs.empty() && runs[0].wall_seconds > 0) {
    result["time_seconds"] = median(each(runs, &Run::wall_seconds));
    result["peak_memory_mb"] = std::ranges::max(each(runs, &Run::peak_memory_bytes)) / kMebibyte;
  }
  result["warnings"] = warnings;
  result["runs"] = records;
  return result;
}

void add_percent_of_peak(const Cell& cell, double peak_flops_per_second, Json& result) {
  const double flops = flops_per_image(find_model(cell.model).build(), cell.recipe.mode);
  result["percent_of_peak"] =
      100 * flops * result["images_per_second"].get<double>() / peak_flops_per_second;
  result["peak_gflops"] = peak_flops_per_second / 1e9;
}

std::string describe_result(const Json& result) {
  const std::string status = result.at("status");
  if (status != "ok") return fmt::format("{}: {}", status, result.at("reason").get<std::string>());
  const auto figure = [&](const char* key) { return format_figure(result.at(key)); };
  std::string text = fmt::format("ok, {} images/second", figure("images_per_second"));
  if (result.at("ci_low").is_number())
    text += fmt::format(" (95%: {} to {})", figure("ci_low"), figure("ci_high"));
  return text;
}

}  // namespace cnnbench
