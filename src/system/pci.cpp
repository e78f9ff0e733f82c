#include "system/pci.hpp"

#include <array>
#include <cstdlib>

namespace cnnbench {
namespace {

/// For each generation, the transfers in a nanosecond and the share of the bits that is data.
constexpr std::array<std::pair<double, double>, 6> kPcieGenerations{{{2.5, 0.8},
                                                                     {5, 0.8},
                                                                     {8, 128.0 / 130},
                                                                     {16, 128.0 / 130},
                                                                     {32, 128.0 / 130},
                                                                     {64, 242.0 / 256}}};

/// The kernel writes a speed as `16.0 GT/s PCIe`, `8 GT/s` or `Unknown`, and no width as 255.
PcieLink read_link(const fs::path& folder, const std::string& which) {
  const auto speed = parse_number(split(system_text(folder / (which + "_link_speed")), ' ')[0]);
  const double width = system_number(folder / (which + "_link_width")).value_or(0);
  PcieLink link{.width = width <= 32 ? static_cast<int>(width) : 0};
  for (int generation = 1; const auto& entry : kPcieGenerations) {
    if (speed == entry.first) link.generation = generation;
    ++generation;
  }
  return link;
}

}  // namespace

std::optional<Vendor> PciId::gpu_vendor() const {
  if (kind >> 8U != 0x03 && kind != 0x1200) return {};
  if (vendor == 0x10de) return Vendor::kNvidia;
  if (vendor == 0x1002) return Vendor::kAmd;
  return vendor == 0x8086 && kind != 0x1200 ? std::optional(Vendor::kIntel) : std::nullopt;
}

// The MI100 and the MI200s call themselves display controllers, as do Intel's Max cards.
bool PciId::is_accelerator() const {
  if (gpu_vendor() == Vendor::kNvidia) return kind == 0x0302;
  if (gpu_vendor() == Vendor::kAmd)
    return kind == 0x1200 || device >> 4U == 0x738 || device >> 4U == 0x740;
  return gpu_vendor() == Vendor::kIntel && device >> 4U == 0x0bd;
}

fs::path pci_folder(const fs::path& root, const std::string& bus_id) {
  return root / "sys/bus/pci/devices" / bus_id;
}

PciId read_pci_id(const fs::path& folder) {
  const auto number = [&](const char* name) {
    return static_cast<unsigned>(std::strtoul(system_text(folder / name).c_str(), nullptr, 16));
  };
  return {number("class") >> 8U, number("vendor"), number("device")};
}

double PcieLink::gb_per_second() const {
  if (!is_known() || generation > std::ssize(kPcieGenerations)) return 0;
  const auto [transfers, share] = kPcieGenerations.at(generation - 1);
  return transfers * share * width / 8;
}

std::string PcieLink::text() const { return fmt::format("PCIe {}.0 x{}", generation, width); }

// A device's folder is in that of its port. Above a switch's port is the switch, with no link
// between.
std::vector<PcieHop> pcie_path(const fs::path& folder) {
  std::vector<PcieHop> hops;
  std::error_code absent;
  for (fs::path own = fs::canonical(folder, absent); !absent && fs::exists(own / "class", absent);
       own = own.parent_path().parent_path()) {
    const PcieLink best = read_link(own, "max");
    const PcieLink port = read_link(own.parent_path(), "max");
    hops.push_back({own, read_link(own, "current"), best,
                    port.is_known() ? PcieLink{std::min(best.generation, port.generation),
                                               std::min(best.width, port.width)}
                                    : best});
  }
  return hops;
}

}  // namespace cnnbench
