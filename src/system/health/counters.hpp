#pragma once

#include "schema/health.hpp"
#include "system/gpus.hpp"
#include "system/nvml.hpp"

// The hardware's counts of its errors. `root` stands for `/`.
namespace cnnbench::health {

struct ErrorCount {
  std::string what;  ///< in the plural
  bool uncorrected;
  std::optional<double> count;
};

/// The counters of one component, such as a memory controller.
struct ComponentErrors {
  std::string component;
  std::vector<ErrorCount> counts{};
  std::string gpu{};  ///< its bus id, if it is one

  /// `failed` for an uncorrected error, and `warning` for any other.
  HealthCheck judge(std::string check) const;
};

/// Such as `GPU 2 (0000:4e:00.0)`.
std::string gpu_component(std::size_t index, const std::string& bus_id);

ComponentErrors ecc_errors(const NvmlCard& card);
/// Of each of AMD's cards, once for all its partitions.
std::vector<ComponentErrors> amd_errors(const fs::path& root);
std::vector<ComponentErrors> edac_errors(const fs::path& root);
/// Of the links above a PCI device.
ComponentErrors pcie_errors(const fs::path& device);
ComponentErrors port_errors(const fs::path& port);

/// The folders of the GPUs and network adapters, once for all their functions.
std::vector<fs::path> watched_pci_devices(const fs::path& root);
std::vector<fs::path> infiniband_ports(const fs::path& root);

}  // namespace cnnbench::health
