#include "base/fold.hpp"
#include "system/health/counters.hpp"
#include "system/health/health.hpp"

namespace cnnbench::health {
namespace {

bool is_busy_gpu(const fs::path& device) {
  if (read_pci_id(device).gpu_vendor() != Vendor::kNvidia)
    return system_number(device / "gpu_busy_percent") >= 50;
  return std::ranges::any_of(Nvml().cards(), [&](const NvmlCard& card) {
    return card.bus_id == device.filename() && card.utilisation >= 0.5;
  });
}

HealthCheck judge_hop(const PcieHop& hop, const fs::path& device, const std::string& part) {
  const auto& [folder, current, of_device, of_both] = hop;
  const auto found = [&](Health status, std::string detail) {
    return HealthCheck{"pcie", part, status, std::move(detail)};
  };
  if (!current.is_known() || !of_both.is_known())
    return found(Health::kUnknown, "the kernel does not show its link");
  const std::string runs =
      fmt::format("{} runs at {}",
                  folder.filename() == device.filename()
                      ? "it"
                      : "the switch " + folder.filename().string() + " above it",
                  current.text());
  const std::string slow = fmt::format("{}, and could run at {}", runs, of_both.text());
  const bool is_slow = current.generation < of_both.generation;
  if (current.width < of_both.width ||
      (is_slow && (!read_pci_id(device).gpu_vendor() || is_busy_gpu(device))))
    return found(Health::kFailed, slow);
  if (of_both.gb_per_second() < of_device.gb_per_second())
    return found(Health::kWarning, fmt::format("{}; its slot gives {}, and it is made for {}", runs,
                                               of_both.text(), of_device.text()));
  if (is_slow)
    return found(
        Health::kUnknown,
        slow + "; an idle GPU slows its link, and the probe host_to_device tests it under load");
  return found(Health::kOk, runs);
}

struct Port {
  explicit Port(const fs::path& folder)
      : errors(port_errors(folder)),
        state(system_text(folder / "state")),
        physical(system_text(folder / "phys_state")),
        rate(system_text(folder / "rate")),
        layer(system_text(folder / "link_layer")),
        model(system_text(folder.parent_path().parent_path() / "device/device")) {}

  bool is_active() const { return state.starts_with("4:") || state.starts_with("5:"); }
  /// The rate reads `200 Gb/sec (4X HDR)`.
  double gigabits() const {
    return is_active() ? parse_number(split(rate, ' ')[0]).value_or(0) : 0;
  }

  ComponentErrors errors;
  std::string state, physical, rate, layer, model;
};

// Many adapters have a second port without a cable, and many Ethernet adapters offer RDMA unused.
HealthCheck judge_port(const Port& port, const std::vector<Port>& all) {
  const auto found = [&](Health status, std::string detail) {
    return HealthCheck{"infiniband", port.errors.component, status, std::move(detail),
                       port.gigabits()};
  };
  if (port.state.empty())
    return {"infiniband", port.errors.component, Health::kUnknown, "its state cannot be read"};
  double fastest = 0;
  bool any_active = false;
  for (const Port& other : all) {
    if (other.layer != port.layer) continue;
    any_active = any_active || other.is_active();
    if (other.model == port.model) fastest = std::max(fastest, other.gigabits());
  }
  if (!port.is_active()) {
    const auto word = [](const std::string& text) {
      return std::string(trim(split(text, ':').back()));
    };
    const bool cabled = port.physical.starts_with("5:");
    return found(
        port.layer != "Ethernet" && (cabled || !any_active) ? Health::kFailed : Health::kWarning,
        fmt::format("it is {}, and its link is in the state {}", word(port.state),
                    word(port.physical)));
  }
  if (port.gigabits() == 0)
    return {"infiniband", port.errors.component, Health::kUnknown,
            "it is active, and its rate cannot be read"};
  const std::string active = "it is active at " + port.rate;
  if (port.gigabits() < fastest)
    return found(Health::kWarning,
                 fmt::format("{}, and a like port at {} Gb/sec", active, fastest));
  if (port.layer != "Ethernet" &&
      (port.rate.find("(1X") != std::string::npos || port.gigabits() <= 10))
    return found(Health::kWarning, active + ", to which a link with a bad cable falls back");
  return found(Health::kOk, active);
}

}  // namespace

Checks check_pcie(const fs::path& root) {
  Checks checks;
  for (const fs::path& device : watched_pci_devices(root)) {
    const ComponentErrors errors = pcie_errors(device);
    Checks hops = each(pcie_path(device), [&](const PcieHop& hop) {
      return judge_hop(hop, device, errors.component);
    });
    if (!hops.empty()) checks.push_back(std::ranges::max(hops, {}, &HealthCheck::status));
    checks.push_back(errors.judge("pcie_errors"));
  }
  if (system_entries(pci_folder(root)).empty())
    return {{"pcie", "the node", Health::kUnknown, "the PCI bus cannot be read"}};
  return checks;
}

Checks check_infiniband(const fs::path& root) {
  const auto ports =
      each(infiniband_ports(root), [](const fs::path& folder) { return Port(folder); });
  Checks checks;
  for (const Port& port : ports) {
    checks.push_back(judge_port(port, ports));
    if (port.layer != "Ethernet") checks.push_back(port.errors.judge("infiniband_errors"));
  }
  const std::vector<fs::path> devices = system_entries(pci_folder(root));
  for (const fs::path& device : devices) {
    if (read_pci_id(device).is_infiniband() && system_entries(device / "infiniband").empty() &&
        !fs::exists(device / "physfn"))
      checks.push_back({"infiniband", "adapter " + device.filename().string(), Health::kUnknown,
                        "it is on the bus, but no driver shows its ports"});
  }
  if (!checks.empty()) return checks;
  if (devices.empty())
    return {{"infiniband", "the node", Health::kUnknown, "the PCI bus cannot be read"}};
  return {{"infiniband", "the node", Health::kAbsent, "the PCI bus has no adapter"}};
}

}  // namespace cnnbench::health
