#pragma once

#include "base/files.hpp"
#include "base/names.hpp"

namespace cnnbench {

enum class Vendor { kNvidia, kAmd, kIntel };
inline Names names_of(Vendor) { return {"vendor", {"NVIDIA", "AMD", "Intel"}}; }

/// What a PCI device says that it is.
struct PciId {
  unsigned kind = 0;  ///< its class and subclass, such as 0x0302
  unsigned vendor = 0;
  unsigned device = 0;

  std::optional<Vendor> gpu_vendor() const;
  /// Whether it is made for computing, even if no driver says so. A display chip is not.
  bool is_accelerator() const;
  bool is_infiniband() const { return kind == 0x0207; }
  /// For Ethernet, InfiniBand or Omni-Path.
  bool is_network_adapter() const { return kind == 0x0200 || is_infiniband() || kind == 0x0208; }
};

fs::path pci_folder(const fs::path& root, const std::string& bus_id = "");
PciId read_pci_id(const fs::path& folder);

/// Zero is unknown.
struct PcieLink {
  int generation = 0;
  int width = 0;

  /// In one direction, after the line code but before the packets' headers.
  double gb_per_second() const;
  /// Such as `PCIe 4.0 x16`.
  std::string text() const;
  bool is_known() const { return generation > 0 && width > 0; }
};

/// The link from a device up to the port that it is plugged into.
struct PcieHop {
  fs::path folder;
  PcieLink current;
  PcieLink of_device;  ///< the best that it could do
  PcieLink of_both;    ///< the best that it and the port could do
};

/// From the device through any switches to the processor.
std::vector<PcieHop> pcie_path(const fs::path& folder);

}  // namespace cnnbench
