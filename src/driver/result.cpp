#include "driver/result.hpp"

#include <algorithm>
#include <cmath>

#include "base/fold.hpp"
#include "base/process.hpp"
#include "base/units.hpp"
#include "base/version.hpp"
#include "config/keys.hpp"
#include "config/network.hpp"
#include "graph/graph_json.hpp"
#include "launch/workload_findings.hpp"
#include "measure/statistics.hpp"
#include "plan/cost.hpp"
#include "report/results.hpp"
#include "report/sheet.hpp"

namespace cnnbench {
namespace {

std::string device_name(const Cell& cell, const Topology& topology) {
  if (cell.device.device == Device::kCpu) return topology.cpu_name;
  return topology.gpus.empty() ? "" : topology.gpus[0].name;
}

/// Building a graph takes longer than all else that describes a cell.
const Json& describe_network(const Cell& cell) {
  static std::map<std::tuple<std::string, fs::path, int, int>, Json> known;
  Json& about = known[{cell.model, cell.graph_file, cell.image_size, cell.num_classes}];
  if (about.is_null()) {
    const Graph graph = graph_of(cell);
    about = {{"image_size", graph.image().height},
             {"num_classes", graph.classes()},
             {"graph_hash", graph_hash(graph)}};
  }
  return about;
}

Json describe_cell(const Cell& cell, const Machine& machine) {
  const Recipe& recipe = cell.recipe;
  const DeviceChoice& device = cell.device;
  const bool cpu = device.device == Device::kCpu;
  const auto known = [](std::int64_t count) { return count > 0 ? Json(count) : Json(); };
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
          {"engine", name_of(cell.toolchain.engine)},
          {"model", cell.model},
          {"label", device.label},
          {"device", name_of(device.device)},
          {"device_name", device_name(cell, machine.topology)},
          {"cpu", machine.topology.cpu_name},
          {"device_count", device.count()},
          {"nodes", device.nodes},
          {"ranks", device.ranks()},
          {"intra_threads", cpu ? Json(device.threads.intra_threads) : Json()},
          {"inter_threads", cpu ? Json(device.threads.inter_threads) : Json()},
          {"batch_size", known(recipe.batch_size)},
          {"global_batch_size", known(std::int64_t{recipe.batch_size} * device.ranks())},
          {"precision", name_of(recipe.precision)},
          {"mode", name_of(recipe.mode)},
          {"kernels",
           cell.toolchain.engine == Engine::kNative ? Json(name_of(recipe.kernels)) : Json()},
          {"optimizer", name_of(recipe.optimizer)},
          {"learning_rate", recipe.learning_rate},
          {"weight_decay", recipe.weight_decay},
          {"momentum", recipe.momentum},
          {"seed", recipe.seed},
          {"num_batches", known(cell.duration > 0 ? 0 : cell.num_batches)},
          {"num_warmup_batches", cell.num_warmup_batches},
          {"repeats", cell.repeats},
          {"variable_update", device.ranks() > 1 ? Json(name_of(cell.variable_update)) : Json()},
          {"data", cell.toolchain.engine == Engine::kCommand && cell.data.empty()
                       ? Json()
                       : Json(find_swept_key("data").show(cell))},
          {"deterministic", recipe.deterministic},
          {"duration_seconds", cell.duration > 0 ? Json(cell.duration) : Json()},
          {"toolchain_settings", toolchain_to_json(cell.toolchain)}};
}

std::pair<Status, std::string> overall_status(const Cell& cell, const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    if (run.status != Status::kOk) return {run.status, run.reason};
  }
  if (runs.empty()) return {Status::kIncomplete, "the run ended before this cell did"};
  if (std::ssize(runs) == cell.repeats) return {Status::kOk, ""};
  return {Status::kIncomplete, fmt::format("{} of {} repeats are done", runs.size(), cell.repeats)};
}

void add_rate(const Cell& cell, const std::vector<Run>& runs, Json& result,
              std::vector<std::string>& warnings) {
  std::vector<double> rates;
  rates.reserve(runs.size());
  for (const Run& run : runs) rates.push_back(rate_of(run, cell));
  const bool by_steps = runs.size() == 1 && !runs[0].step_seconds.empty();
  const Estimate rate = by_steps
                            ? rate_from_steps(runs[0].step_seconds, result["global_batch_size"])
                            : rate_from_repeats(rates);
  result["images_per_second"] = rate.value;
  result["rates"] = rates;
  constexpr double kWideInterval = 1.05;
  if (!rate.has_interval()) {
    warnings.emplace_back(by_steps ? "one timed step gives no interval"
                                   : "one run of a command gives no interval");
    return;
  }
  result["ci_low"] = rate.low();
  result["ci_high"] = rate.high();
  result["ci_scope"] = interval_scope(result);
  result["degrees_of_freedom"] = rate.degrees;
  if (rate.high() > kWideInterval * rate.value)
    warnings.emplace_back("the interval is wider than 5%: time more batches or repeats");
}

void add_gpu_figures(const Cell& cell, const std::vector<Run>& runs, Json& result) {
  std::optional<double> to_device, all_reduce, memory;
  for (const GpuCard& card : gpus_of(runs.back().provenance.engine)) {
    lower_to(to_device, card.host_to_device_gb_per_second);
    lower_to(all_reduce, card.all_reduce_gb_per_second);
  }
  std::vector<double> watts;
  for (const Run& run : runs) {
    for (const GpuUse& gpu : run.gpus) {
      if (gpu.watts) watts.push_back(*gpu.watts);
      raise_to(memory, gpu.used_memory_mb);
    }
  }
  if (to_device) result["host_to_device_gb_per_second"] = *to_device;
  if (all_reduce) result["all_reduce_gb_per_second"] = *all_reduce;
  if (memory) result["gpu_memory_mb"] = *memory;
  if (watts.size() != runs.size() * cell.device.count()) return;
  const double total = mean(watts) * cell.device.count();
  result["gpu_watts"] = total;
  // The cores' share of a hybrid cell takes energy that is not measured.
  if (!cell.device.hybrid)
    result["images_per_joule"] = result["images_per_second"].get<double>() / total;
}

void add_figures(const Cell& cell, const Record& record, Json& result) {
  const Run& last = record.runs.back();
  const double rate = result["images_per_second"];
  if (!last.losses.empty()) result["final_loss"] = last.losses.back();
  if (cell.num_batches == kAutomaticSteps) result["num_batches"] = last.step_seconds.size();
  for (const Json& account : {encode(last.input), encode(last.burn_in)}) {
    for (const auto& [key, value] : account.items()) {
      if (value.is_number() && key != "files" && key != "steps_in_group") result[key] = value;
    }
  }
  if (last.input) result["skipped_images"] = last.input->skipped.size();
  if (last.burn_in)
    result["num_batches"] = last.step_seconds.size() * last.burn_in->steps_in_group.value_or(1);
  result["cores_busy"] = median(each(record.runs, &Run::cores_busy));
  if (last.barrier_share) result["cores_at_barriers"] = *last.barrier_share * last.cores_busy;
  // The work is that of direct convolution, whatever the engine really does.
  if (record.peak_flops) {
    result["percent_of_peak"] =
        100 * rate * flops_per_image(graph_of(cell), cell.recipe.mode) / *record.peak_flops;
    result["peak_gflops"] = *record.peak_flops / 1e9;
  }
  if (record.single_rank_rate) {
    result["single_rank_images_per_second"] = *record.single_rank_rate;
    result["scaling_efficiency"] = rate / *record.single_rank_rate / cell.device.ranks();
  }
  if (last.communication) {
    result["communication_seconds"] = encode(last.communication->wait_seconds);
    result["bytes_per_step"] = encode(last.communication->bytes_per_step);
    result["slowest_host"] = encode(last.communication->slowest_host);
  }
  if (const auto& rates = cell.device.rates) {
    const double per_hour =
        cell.device.count() * (cell.device.device == Device::kCpu ? rates->core : rates->gpu);
    result["su_per_million_images"] = per_hour * 1e6 / (3600 * rate);
  }
}

}  // namespace

bool Record::is_open(const Cell& cell) const {
  return std::ssize(runs) < cell.repeats && (runs.empty() || runs.back().status == Status::kOk);
}

double rate_of(const Run& run, const Cell& cell) {
  if (run.step_seconds.empty()) return run.reported_images_per_second.value_or(0);
  return 1.0 * cell.recipe.batch_size * cell.device.ranks() / mean(run.step_seconds);
}

Json make_result(const Cell& planned, const Machine& machine, const Record& record) {
  const std::vector<Run>& runs = record.runs;
  Cell cell = planned;
  if (record.batch_size > 0) cell.recipe.batch_size = record.batch_size;
  Json result = describe_cell(cell, machine);
  if (cell.toolchain.engine != Engine::kCommand) result.update(describe_network(cell));
  for (const Setting& setting : swept_keys())
    result["settings"][setting.key] = setting.show(planned);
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
    records.push_back(encode(run));
    for (const std::string& warning : run.warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }
  if (status == Status::kOk) {
    add_rate(cell, runs, result, warnings);
    add_figures(cell, record, result);
    if (cell.device.device == Device::kGpu) add_gpu_figures(cell, runs, result);
    if (cell.num_warmup_batches == 0) warnings.emplace_back("no warm-up: start-up costs are timed");
  }
  if (!runs.empty() && runs[0].time_seconds > 0) {
    result["host"] = runs[0].provenance.host.text("name");
    if (const auto name = runs[0].provenance.engine.get<std::string>("device_name"))
      result["device_name"] = *name;
    result["date"] = runs[0].started;
    result["time_seconds"] = median(each(runs, &Run::time_seconds));
    result["peak_memory_mb"] = std::ranges::max(each(runs, &Run::peak_memory_mb));
  }
  result["warnings"] = warnings;
  result["preflight"] = encode(record.preflight);
  result["rounds"] = record.rounds;
  result["runs"] = records;
  hide_secrets(result);
  return result;
}

std::string describe_result(const Json& result) {
  const std::string status = result.at("status");
  if (status != "ok") return fmt::format("{}: {}", status, result.at("reason").get<std::string>());
  const auto figure = [&](const char* key) { return format_figure(result.at(key)); };
  std::string text = fmt::format("ok, {} images/second", figure("images_per_second"));
  if (result.at("ci_low").is_number()) text += " (" + interval_text(result) + ")";
  const Json& last = result.at("runs").back();
  if (last.contains("input")) text += "\n  " + describe_input(decoded<InputAccount>(last["input"]));
  if (last.contains("burn_in"))
    text += fmt::format("\n  images/second: {} at first, {} sustained",
                        figure("initial_images_per_second"), figure("sustained_images_per_second"));
  return text;
}

}  // namespace cnnbench
