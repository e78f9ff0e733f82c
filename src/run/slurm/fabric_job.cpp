#include "run/slurm/fabric_job.hpp"

#include "base/fold.hpp"
#include "results/probes/link_verdict.hpp"

namespace cnnbench {

std::optional<BatchJob> plan_fabric_job(const fs::path& path, const Matrix& matrix,
                                        const Overrides& overrides, const BatchJob& of_node) {
  std::vector<std::string> probes = matrix.probes;
  std::erase_if(probes, [](const std::string& name) { return !find_probe(name)->needs_ranks(); });
  if (probes.empty()) return {};
  const auto devices_on = [&](const char* nodes) {
    std::set<std::string> entries;
    for (const Device device : {Device::kCpu, Device::kGpu}) {
      if (!matrix.lists_devices || std::ranges::any_of(matrix.cells, [&](const Cell& cell) {
            return cell.device.device == device;
          }))
        entries.insert(fmt::format("{{device: {}, nodes: {}}}", name_of(device), nodes));
    }
    return fmt::format("devices=[{}]", join({entries.begin(), entries.end()}, ", "));
  };
  std::vector<std::string> settings{"models=[]", "probes=[" + join(probes, ", ") + "]",
                                    "expect={}"};
  Overrides trial = overrides;
  trial.set.insert(trial.set.end(), settings.begin(), settings.end());
  trial.set.push_back(devices_on("2"));
  trial.only.emplace_back("nodes=2");
  read_matrix(path, trial, this_machine());
  // Without `devices`, the job takes its GPUs if it has any.
  if (matrix.lists_devices) settings.push_back(devices_on("all"));
  BatchJob job{"fabric", of_node.options, of_node.arguments};
  job.options.erase("nodes");
  for (const std::string& setting : settings) job.arguments.push_back("--set=" + setting);
  return job;
}

Expectations take_fabric_expectations(Expectations& expect) {
  Expectations taken;
  for (const Probe& probe : kProbes) {
    if (probe.needs_ranks()) taken.min_rate.insert(expect.min_rate.extract(probe.name));
  }
  return taken;
}

void add_link_faults(const std::vector<Result>& fabric, std::vector<NodeRecord>& nodes) {
  std::map<std::string, std::vector<ProbeFault>> by_host;
  for (const Result& result : fabric) {
    if (const auto links = links_of(result)) {
      for (const Endpoint& end : links->matrix.endpoints) by_host[end.host];
    }
  }
  for (ProbeFault& fault : find_probe_faults(fabric)) {
    for (const std::string& host : std::exchange(fault.hosts, {})) by_host[host].push_back(fault);
  }
  for (NodeRecord& node : nodes) {
    if (!by_host.contains(node.name)) continue;
    node.link_faults = by_host[node.name];
    node.links_untested = false;
  }
}

std::vector<std::string> fabric_faults(const std::vector<Result>& fabric,
                                       const Expectations& expect) {
  std::vector<std::string> faults = missed_expectations({}, fabric, expect);
  for (const Result& result : fabric) {
    if (!result.ok())
      faults.push_back(
          fmt::format("{} is {}: {}", probe_title(result), name_of(result.status), result.reason));
  }
  return faults;
}

}  // namespace cnnbench
