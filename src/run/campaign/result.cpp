#include "run/campaign/result.hpp"

#include <algorithm>

#include "base/fold.hpp"
#include "base/process.hpp"
#include "base/version.hpp"
#include "results/folder/result_file.hpp"
#include "results/folder/results.hpp"
#include "results/statistics/statistics.hpp"
#include "run/campaign/energy.hpp"
#include "run/campaign/estimates.hpp"
#include "run/campaign/probe_figures.hpp"
#include "run/campaign/scaling.hpp"
#include "run/campaign/utilisation.hpp"
#include "run/launch/numa_split.hpp"
#include "run/launch/workload_findings.hpp"
#include "run/matrix/keys.hpp"
#include "run/matrix/network.hpp"
#include "schema/fields.hpp"

namespace cnnbench {
namespace {

std::string device_name(const Cell& cell, const Topology& topology) {
  if (cell.device.device == Device::kCpu) return topology.cpu_name;
  return topology.gpus.empty() ? "" : topology.gpus[0].name;
}

void add_model(const Cell& cell, const std::vector<Run>& runs, Result& result) {
  const ModelAccount model = model_in(runs.empty() ? Run() : runs[0], cell);
  result.unit = model.unit;
  if (cell.toolchain.engine == Engine::kCommand) return;
  result.graph_hash = network_of(cell).hash;
  result.source_hash = model.source_hash;
  result.image_size = model.image_size;
  result.num_classes = model.num_classes;
  result.sequence_length = model.sequence_length;
}

Result describe_cell(const Cell& cell, const Machine& machine) {
  const Recipe& recipe = cell.recipe;
  const DeviceChoice& device = cell.device;
  const Engine engine = cell.toolchain.engine;
  const bool cpu = device.device == Device::kCpu;
  const auto known = [](std::int64_t count) {
    return count > 0 ? Result::Count(count) : std::nullopt;
  };
  return {.cnnbench_version = version(),
          .position = {cell.position, device.position, cell.toolchain.position},
          .swept = {cell.swept.begin(), cell.swept.end()},
          .system = cell.system,
          .host = host_name(),
          .toolchain = cell.toolchain.name,
          .engine = name_of(engine),
          .model = cell.model,
          .label = device.label,
          .device = name_of(device.device),
          .device_name = device_name(cell, machine.topology),
          .cpu = machine.topology.cpu_name,
          .device_count = device.count(),
          .nodes = device.nodes,
          .ranks = device.ranks(),
          .intra_threads = known(cpu ? device.threads.intra_threads : 0),
          .inter_threads = known(cpu ? device.threads.inter_threads : 0),
          .batch_size = known(recipe.batch_size),
          .global_batch_size = known(std::int64_t{recipe.batch_size} * device.ranks()),
          .precision = name_of(recipe.precision),
          .mode = name_of(recipe.mode),
          .num_batches = known(cell.duration > 0 || cell.target.is_set() ? 0 : cell.num_batches),
          .kernels = engine == Engine::kNative ? name_of(recipe.kernels) : "",
          .optimizer = name_of(recipe.optimizer),
          .learning_rate = recipe.learning_rate,
          .weight_decay = recipe.weight_decay,
          .momentum = recipe.momentum,
          .seed = recipe.seed,
          .num_warmup_batches = cell.num_warmup_batches,
          .repeats = cell.repeats,
          .cell = cell.name,
          .variable_update = device.ranks() > 1 ? name_of(cell.variable_update) : "",
          .data = engine == Engine::kCommand ? cell.data : find_swept_key("data").show(cell),
          .deterministic = recipe.deterministic,
          .duration_seconds = cell.duration > 0 ? Result::Number(cell.duration) : std::nullopt,
          .toolchain_settings = decoded<Facts>(toolchain_to_json(cell.toolchain))};
}

std::pair<Status, std::string> overall_status(const Cell& cell, const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    if (run.status != Status::kOk) return {run.status, run.reason};
    if (run.model && runs[0].model && run.model->source_hash != runs[0].model->source_hash)
      return {Status::kFailed, "the model's source changed between its repeats"};
  }
  if (runs.empty()) return {Status::kIncomplete, "the run ended before this cell did"};
  if (std::ssize(runs) == cell.repeats) return {Status::kOk, ""};
  return {Status::kIncomplete, fmt::format("{} of {} repeats are done", runs.size(), cell.repeats)};
}

/// The images or tokens of all ranks, or the gigabytes or teraflops of a probe.
double counted_in_step(const Run& run, const Cell& cell) {
  if (run.probe) return run.probe->amount / (cell.probe()->computes() ? 1e12 : 1e9);
  return 1.0 * cell.recipe.batch_size * cell.device.ranks() *
         static_cast<double>(model_in(run, cell).per_sample);
}

void add_rate(const Cell& cell, Result& result) {
  constexpr double kWideInterval = 1.05;
  const std::vector<Run>& runs = result.runs;
  result.rates = each(runs, [&](const Run& run) { return rate_of(run, cell); });
  const bool by_steps = runs.size() == 1 && !runs[0].step_seconds.empty();
  set_rate(result, by_steps ? rate_from_steps(runs[0].step_seconds, counted_in_step(runs[0], cell))
                            : rate_from_repeats(result.rates));
  if (!result.ci_high) {
    result.warnings.emplace_back(by_steps ? "one timed step gives no interval"
                                          : "one run of a command gives no interval");
  } else if (*result.ci_high > kWideInterval * *result.rate) {
    result.warnings.emplace_back("the interval is wider than 5%: time more batches or repeats");
  }
}

void add_gpu_figures(const Cell& cell, Result& result) {
  const std::vector<Run>& runs = result.runs;
  for (const GpuCard& card : gpus_of(runs.back().provenance.engine)) {
    lower_to(result.host_to_device_gb_per_second, card.host_to_device_gb_per_second);
    lower_to(result.all_reduce_gb_per_second, card.all_reduce_gb_per_second);
  }
  std::vector<double> watts;
  for (const Run& run : runs) {
    for (const GpuUse& gpu : run.gpus) {
      if (gpu.watts) watts.push_back(*gpu.watts);
      raise_to(result.gpu_memory_mb, gpu.used_memory_mb);
    }
  }
  if (watts.size() != runs.size() * cell.device.count()) return;
  const double total = mean(watts) * cell.device.count();
  result.gpu_watts = total;
  // The cores' share of a hybrid cell takes energy that is not measured, and a command's power
  // is a mean over its start-up too.
  if (cell.device.hybrid || cell.toolchain.engine == Engine::kCommand) return;
  if (result.counts_images()) result.images_per_joule = *result.rate / total;
  if (result.unit == kTokensPerSecond) result.tokens_per_joule = *result.rate / total;
}

void add_all_reduce_precision(const Cell& cell, Result& result) {
  if (cell.device.ranks() == 1 || !cell.recipe.training() ||
      cell.toolchain.engine == Engine::kCommand)
    return;
  const Facts& engine = result.runs.back().provenance.engine;
  // A worker that does not say is of the first release, which summed gradients as it kept them.
  result.all_reduce_precision = engine.get<std::string>("all_reduce_precision")
                                    .value_or(cell.has_half_gradients() ? "half" : "fp32");
  if (result.all_reduce_precision != name_of(cell.recipe.all_reduce_precision))
    result.warnings.emplace_back("this worker is too old to sum in fp32, so it summed in 16 bits");
}

/// A member of the account that has the name of a result's field is that field.
void copy_figures(const auto& account, Result& result) {
  for_each_member(account, [&](const std::string& name, const auto& member) {
    const Field* field = find_field(name);
    if (field != nullptr && !is_blank(member)) field->set(result, encode(member));
  });
}

void add_figures(const Cell& cell, const Record& record, Result& result) {
  const Run& last = record.runs.back();
  if (!last.losses.empty()) result.final_loss = last.losses.back();
  if (cell.num_batches == kAutomaticSteps || cell.target.is_set())
    result.num_batches = last.step_seconds.size();
  if (last.input) copy_figures(*last.input, result);
  if (last.burn_in) copy_figures(*last.burn_in, result);
  if (last.input) result.skipped_images = last.input->skipped.size();
  if (last.burn_in)
    result.num_batches = last.step_seconds.size() * last.burn_in->steps_in_group.value_or(1);
  result.cores_busy = median(each(record.runs, &Run::cores_busy));
  if (last.barrier_share) result.cores_at_barriers = *last.barrier_share * last.cores_busy;
  if (record.single_rank_rate) {
    result.single_rank_rate = record.single_rank_rate;
    if (result.counts_images()) result.single_rank_images_per_second = record.single_rank_rate;
    result.scaling_efficiency = *result.rate / *record.single_rank_rate / cell.device.ranks();
  }
  if (last.communication) {
    result.communication_seconds = last.communication->wait_seconds;
    result.bytes_per_step = last.communication->bytes_per_step;
    result.slowest_host = last.communication->slowest_host.value_or("");
  }
  result.predicted_communication_seconds = record.predicted_communication_seconds;
  if (result.predicted_communication_seconds && result.scaling_efficiency) explain_scaling(result);
}

void add_numa(Result& result) {
  if (result.runs.empty() || !result.runs.back().numa) return;
  copy_figures(*result.runs.back().numa, result);
  const auto differs = [&](const Run& run) {
    return run.numa.value_or(NumaAccount{}).numa_parts != result.numa_parts;
  };
  if (std::ranges::any_of(result.runs, differs))
    result.warnings.emplace_back("only some of the repeats split their batch over NUMA nodes");
}

void add_accuracy(const Target& target, Result& result) {
  result.target_accuracy = target.accuracy;
  if (result.runs.empty() || result.runs.back().evaluations.empty()) return;
  if (!result.ok()) {
    result.accuracy = decisive_evaluation(target, result.runs.back()).accuracy;
    return;
  }
  set_time_to_target(
      result, each(result.runs, [&](const Run& run) { return decisive_evaluation(target, run); }));
}

}  // namespace

bool Record::is_open(const Cell& cell) const {
  return std::ssize(runs) < cell.repeats && (runs.empty() || runs.back().status == Status::kOk);
}

ModelAccount model_in(const Run& run, const Cell& cell) {
  return run.model ? *run.model : network_of(cell).account;
}

double rate_of(const Run& run, const Cell& cell) {
  if (run.step_seconds.empty()) return run.reported_images_per_second.value_or(0);
  return counted_in_step(run, cell) / mean(run.step_seconds);
}

Result make_result(const Cell& planned, const Machine& machine, const Record& record) {
  const std::vector<Run>& runs = record.runs;
  Cell cell = planned;
  if (record.batch_size > 0) cell.recipe.batch_size = record.batch_size;
  Result result = describe_cell(cell, machine);
  add_model(cell, runs, result);
  if (cell.probe() != nullptr) describe_probe(cell, result);
  for (const Setting& setting : swept_keys())
    result.settings.set(setting.key, setting.show(planned));
  std::tie(result.status, result.reason) = overall_status(cell, runs);
  result.preflight = record.preflight;
  result.rounds = record.rounds;
  result.runs = runs;
  for (const Run& run : runs) {
    for (const std::string& warning : run.warnings) {
      if (std::ranges::count(result.warnings, warning) == 0) result.warnings.push_back(warning);
    }
  }
  if (result.ok()) {
    add_rate(cell, result);
    add_figures(cell, record, result);
    if (cell.probe() != nullptr) {
      add_probe_figures(cell, result);
    } else {
      add_utilisation(cell, record, result);
      add_estimates(cell, model_in(runs[0], cell).per_sample, result);
      add_all_reduce_precision(cell, result);
    }
    if (cell.device.device == Device::kGpu) add_gpu_figures(cell, result);
    add_energy(cell, model_in(runs[0], cell).per_sample, result);
    if (cell.num_warmup_batches == 0)
      result.warnings.emplace_back("no warm-up: start-up costs are timed");
  }
  add_numa(result);
  if (cell.target.is_set()) add_accuracy(cell.target, result);
  if (!runs.empty() && runs[0].time_seconds > 0) {
    const Provenance& first = runs[0].provenance;
    result.host = first.host.text("name");
    result.device_name = first.engine.get<std::string>("device_name").value_or(result.device_name);
    result.date = runs[0].started;
    result.time_seconds = median(each(runs, &Run::time_seconds));
    result.peak_memory_mb = std::ranges::max(each(runs, &Run::peak_memory_mb));
  }
  return without_secrets(result);
}

std::string describe_result(const Result& result) {
  if (!result.ok()) return fmt::format("{}: {}", name_of(result.status), result.reason);
  const std::string unit = unit_in_words(result.unit);
  std::string text = fmt::format("ok, {} {}", figure_text(result.rate), unit);
  if (result.ci_low) text += " (" + result.interval_text() + ")";
  const Run& last = result.runs.back();
  if (last.numa && last.numa->numa_nodes > 1) text += "\n  " + describe_numa(*last.numa);
  if (result.latency_us)
    text += fmt::format(", with a latency of {} µs", figure_text(result.latency_us));
  if (result.pcie_gb_per_second)
    text += fmt::format(", of the {} that its PCIe link should carry",
                        figure_text(result.pcie_gb_per_second));
  if (last.input) text += "\n  " + describe_input(*last.input);
  if (last.burn_in)
    text += fmt::format("\n  {}: {} at first, {} sustained", unit, figure_text(result.initial_rate),
                        figure_text(result.sustained_rate));
  return text;
}

}  // namespace cnnbench
