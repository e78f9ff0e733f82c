#include <iostream>

#include "base/fold.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "cli/metrics.hpp"
#include "cli/output_files.hpp"
#include "cli/thread_options.hpp"
#include "results/folder/sheet.hpp"
#include "run/campaign/ceilings.hpp"
#include "system/audit/cpu_state.hpp"
#include "system/health/health.hpp"
#include "system/limits.hpp"

namespace cnnbench {
namespace {

/// Those that a GPU's rank gets when all the GPUs train.
std::vector<int> cpus_of_gpu(const Machine& machine, int gpu) {
  return place({}, part_near(machine, each(machine.topology.gpus, &Gpu::bus_id), gpu)).pools.at(0);
}

std::string vendor_text(const Gpu& gpu) { return gpu.vendor ? name_of(*gpu.vendor) : "unknown"; }

Json describe(const Machine& machine, const Placement& placement, double memory_bytes) {
  const Topology& topology = machine.topology;
  Json gpus = Json::array();
  for (int id = 0; const Gpu& gpu : topology.gpus) {
    gpus.push_back({{"numa", gpu.numa},
                    {"name", gpu.name},
                    {"bus_id", gpu.bus_id},
                    {"vendor", vendor_text(gpu)},
                    {"cpus", cpus_of_gpu(machine, id++)}});
  }
  return {{"cpu", topology.cpu_name},
          {"packages", topology.packages},
          {"numa_nodes", topology.numa_nodes},
          {"cores", topology.cores.size()},
          {"pus", topology.pus()},
          {"gpus", gpus},
          {"cpu_quota", machine.quota ? Json(*machine.quota) : Json()},
          {"usable_cores", machine.usable_cores()},
          {"usable_gpus", machine.gpus},
          {"usable_memory_mb", std::llround(memory_bytes / kMebibyte)},
          {"pools", placement.pools},
          {"warnings", placement.warnings}};
}

Sheet describe_in_words(const Machine& machine, const Placement& placement, double memory_bytes) {
  const Topology& topology = machine.topology;
  Sheet sheet{
      {"CPU", topology.cpu_name},
      {"Packages", std::to_string(topology.packages)},
      {"NUMA nodes", std::to_string(topology.numa_nodes)},
      {"Cores", fmt::format("{}, with {} hardware threads", topology.cores.size(), topology.pus())},
      {"Usable memory", format_bytes(memory_bytes)}};
  for (int id = 0; const Gpu& gpu : topology.gpus) {
    sheet.push_back(
        {fmt::format("GPU {}", id), fmt::format("{} {}, NUMA node {}, CPUs {}", gpu.bus_id,
                                                gpu.name.empty() ? vendor_text(gpu) : gpu.name,
                                                gpu.numa, format_cpus(cpus_of_gpu(machine, id)))});
    ++id;
  }
  if (topology.gpus.empty()) sheet.push_back({"GPUs", "none that hwloc can see"});
  for (int id = 0; const auto& pool : placement.pools) {
    sheet.push_back({fmt::format("Pool {}", id++),
                     fmt::format("one thread on each of CPUs {}", format_cpus(pool))});
  }
  for (const std::string& warning : placement.warnings) sheet.push_back({"Warning", warning});
  return sheet;
}

// It does not return, since clean-up at exit could wait for a driver that hangs.
[[noreturn]] void show_health(bool as_json, const std::optional<fs::path>& metrics) {
  constexpr double kMostSeconds = 4;
  const HealthReport report = check_health(system_root(), kMostSeconds);
  Sheet sheet{{"check", "component", "status", "detail"}};
  for (const HealthCheck& check : report.checks)
    sheet.push_back({check.check, check.component, name_of(check.status), check.detail});
  std::cout << (as_json ? json_document(encode(report)) : to_text(sheet)) << std::flush;
  // Each line is fit to be the reason for draining the node.
  for (const HealthCheck& check : report.checks) {
    if (check.status == Health::kFailed) std::cerr << check.text() << '\n';
  }
  try {
    if (metrics) write_health_metrics(*metrics, report);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    std::_Exit(kExitBadInput);  // as 1 would say that the node has failed
  }
  std::_Exit(report.status == Health::kFailed ? kExitNotOk : kExitOk);
}

int node(const Arguments& arguments) {
  const auto xml = arguments.value("topology");
  if (arguments.on("health")) {
    if (xml || arguments.on("measure"))
      throw InputError("--health cannot go with --topology or --measure");
    show_health(arguments.on("json"), output_file(arguments, "prometheus"));
  }
  if (arguments.value("prometheus")) throw InputError("--prometheus needs --health");
  const Machine machine = xml ? Machine{read_topology(*xml)} : this_machine();
  const double memory = xml ? machine.topology.memory_bytes : available_memory();
  Placement placement = place(read_thread_options(arguments), machine);
  if (const auto fault = xml ? std::nullopt : audit::find_clock_fault("/", placement.pools[0])) {
    placement.warnings.push_back(fmt::format("{}; fix: {}", fault->evidence, fault->fix));
  }
  const audit::CpuMap cpus("/");
  if (const int online = cpus.count_cores(cpus.online);
      !xml && online > std::ssize(machine.topology.cores)) {
    placement.warnings.push_back(fmt::format("this process may use {} of the node's {} cores",
                                             machine.topology.cores.size(), online));
  }
  Json json = describe(machine, placement, memory);
  json["present_gpus"] = xml ? std::ssize(machine.topology.gpus) : count_cards(machine.topology);
  Sheet words = describe_in_words(machine, placement, memory);
  if (arguments.on("measure")) {
    if (xml) throw InputError("--measure needs this machine, not --topology");
    const Ceilings ceilings = measure_ceilings({.threads = read_thread_options(arguments)},
                                               Precision::kFp32, machine, Task::kCeilings);
    json["peak_gflops"] = ceilings.flops_per_second / 1e9;
    json["memory_gb_per_second"] = ceilings.bytes_per_second / 1e9;
    words.push_back(
        {"FMA peak", fmt::format("{:.1f} GFLOP/s in fp32", ceilings.flops_per_second / 1e9)});
    words.push_back(
        {"Memory bandwidth", fmt::format("{:.1f} GB/s", ceilings.bytes_per_second / 1e9)});
  }
  std::cout << (arguments.on("json") ? json_document(json) : to_text(words));
  return kExitOk;
}

}  // namespace

Command node_command() {
  return {"node",
          "Show the machine and where threads would go, or its health",
          with_thread_options(
              {flag_with("topology", "FILE", "Read an hwloc XML file instead of this machine"),
               {"measure", kSwitch, "Measure the FMA peak and the memory bandwidth"},
               {"health", kSwitch, "Check the hardware, and exit with 1 if a component has failed"},
               {"json", kSwitch, "Print JSON"},
               flag_with(
                   "prometheus", "FILE",
                   "With --health: also write metrics to this file in Prometheus's text format")}),
          node,
          {"cnnbench node", "cnnbench node --topology other.xml --inter_threads 2",
           "cnnbench node --health"}};
}

}  // namespace cnnbench
