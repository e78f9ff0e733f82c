#include "system/health/counters.hpp"

#include "base/fold.hpp"
#include "system/limits.hpp"

namespace cnnbench::health {

HealthCheck ComponentErrors::judge(std::string check) const {
  HealthCheck verdict{std::move(check), component, Health::kOk};
  std::vector<std::string> found;
  for (const auto& [what, uncorrected, count] : counts) {
    if (count == 0) continue;
    found.push_back(count ? fmt::format("{}: {:.0f}", what, *count) : what + " cannot be read");
    verdict.status = std::max(verdict.status, !count        ? Health::kUnknown
                                              : uncorrected ? Health::kFailed
                                                            : Health::kWarning);
  }
  verdict.detail = found.empty() ? "no errors" : join(found, ", ");
  return verdict;
}

std::string gpu_component(std::size_t index, const std::string& bus_id) {
  return fmt::format("GPU {}{}", index, bus_id.empty() ? "" : " (" + bus_id + ")");
}

ComponentErrors ecc_errors(const NvmlCard& card) {
  return {gpu_component(card.index, card.bus_id),
          {{"uncorrected ECC errors", true, card.uncorrected_errors},
           {"corrected ECC errors", false, card.corrected_errors}},
          card.bus_id};
}

// Each block of the chip has a file, with the lines `ue: 0` and `ce: 0`.
std::vector<ComponentErrors> amd_errors(const fs::path& root) {
  std::vector<ComponentErrors> cards;
  for (std::size_t index = 0; const DriverGpu& gpu : find_driver_gpus(Vendor::kAmd, root)) {
    const std::string part = gpu_component(index++, gpu.bus_id);
    if (gpu.part > 0) continue;
    std::optional<double> uncorrected;
    std::optional<double> corrected;
    for (const fs::path& file : system_entries(pci_folder(root, gpu.bus_id) / "ras")) {
      const std::string name = file.filename();
      if (!name.ends_with("_err_count") && !name.starts_with("aca_")) continue;
      add_to(uncorrected, field_in(file, "ue:"));
      add_to(corrected, field_in(file, "ce:"));
    }
    cards.push_back({part,
                     {{"uncorrected ECC errors", true, uncorrected},
                      {"corrected ECC errors", false, corrected}},
                     gpu.bus_id});
  }
  return cards;
}

std::vector<ComponentErrors> edac_errors(const fs::path& root) {
  std::vector<ComponentErrors> controllers;
  for (const fs::path& folder : system_entries(root / "sys/devices/system/edac/mc", "mc")) {
    controllers.push_back(
        {"memory controller " + folder.filename().string(),
         {{"uncorrected memory errors", true, system_number(folder / "ue_count")},
          {"corrected memory errors", false, system_number(folder / "ce_count")}}});
  }
  return controllers;
}

// Only the fatal ones. The others include requests that a healthy device merely does not support.
ComponentErrors pcie_errors(const fs::path& device) {
  std::optional<double> fatal;
  for (const PcieHop& hop : pcie_path(device)) {
    for (const fs::path& end : {hop.folder, hop.folder.parent_path()})
      add_to(fatal, field_in(end / "aer_dev_fatal", "TOTAL_ERR_FATAL"));
  }
  const bool is_gpu = read_pci_id(device).gpu_vendor().has_value();
  const std::string bus_id = device.filename();
  return {(is_gpu ? "GPU " : "network adapter ") + bus_id,
          {{"fatal PCIe errors", true, fatal}},
          is_gpu ? bus_id : ""};
}

// A packet with such an error is sent again, so none of them spoils a result.
ComponentErrors port_errors(const fs::path& port) {
  ComponentErrors errors{fmt::format("{} port {}",
                                     port.parent_path().parent_path().filename().string(),
                                     port.filename().string())};
  for (const char* name : {"symbol_error", "port_rcv_errors", "link_error_recovery", "link_downed",
                           "local_link_integrity_errors", "excessive_buffer_overrun_errors"})
    errors.counts.push_back({name, false, system_number(port / "counters" / name)});
  return errors;
}

std::vector<fs::path> watched_pci_devices(const fs::path& root) {
  std::set<std::string> gpus;
  for (const Vendor vendor : {Vendor::kNvidia, Vendor::kAmd, Vendor::kIntel}) {
    for (const DriverGpu& gpu : find_driver_gpus(vendor, root)) gpus.insert(gpu.bus_id);
  }
  std::vector<fs::path> devices = system_entries(pci_folder(root));
  std::erase_if(devices, [&](const fs::path& folder) {
    if (folder.extension() != ".0" || fs::exists(folder / "physfn")) return true;
    const PciId id = read_pci_id(folder);
    return !id.is_network_adapter() && !id.is_accelerator() && !gpus.contains(folder.filename());
  });
  return devices;
}

std::vector<fs::path> infiniband_ports(const fs::path& root) {
  std::vector<fs::path> ports;
  for (const fs::path& adapter : system_entries(root / "sys/class/infiniband"))
    std::ranges::move(system_entries(adapter / "ports"), std::back_inserter(ports));
  return ports;
}

}  // namespace cnnbench::health
