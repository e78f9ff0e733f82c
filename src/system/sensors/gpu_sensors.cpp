#include "system/sensors/gpu_sensors.hpp"

#include "base/fold.hpp"
#include "base/units.hpp"

namespace cnnbench {
namespace {

/// The card's own, or that of one of its tiles; empty if there is none.
fs::path hwmon_of(const DriverGpu& gpu, const fs::path& card) {
  for (const fs::path& folder : system_entries(card / "hwmon")) {
    const std::string name = system_text(folder / "name");
    if (gpu.parts > 1 ? name == fmt::format("i915_gt{}", gpu.part) : !name.starts_with("i915_gt"))
      return folder;
  }
  return {};
}

/// No sensor of a working card reads 0. That of an MI250's second die does, for the power.
std::optional<double> sensor(const fs::path& folder, const std::string& name, double unit) {
  const auto value = folder.empty() ? std::nullopt : system_number(folder / name);
  return value > 0 ? std::optional(*value * unit) : std::nullopt;
}

}  // namespace

GpuSensors::GpuSensors(Vendor vendor, fs::path root) : vendor_(vendor), root_(std::move(root)) {
  if (vendor == Vendor::kNvidia) nvml_.emplace();
}

std::string GpuSensors::identify(const std::string& name) {
  if (nvml_) return nvml_->locate(name).uuid;
  const auto gpu = locate_driver_gpu(vendor_, name, root_);
  if (!gpu) return "";
  std::string id = gpu->bus_id + (gpu->parts > 1 ? fmt::format("/{}", gpu->part) : "");
  known_.emplace(id, *gpu);
  return id;
}

// The names and units are those of the kernel's pages on amdgpu's and i915's hwmon.
GpuReading GpuSensors::read(const std::string& id) const {
  if (nvml_) return nvml_->read(id);
  if (!known_.contains(id)) return {};
  const DriverGpu& gpu = known_.at(id);
  const fs::path card = pci_folder(root_, gpu.bus_id);
  const fs::path hwmon = hwmon_of(gpu, card);
  GpuReading reading{};
  reading.core_mhz = sensor(hwmon, "freq1_input", 1e-6);
  reading.memory_mhz = sensor(hwmon, "freq2_input", 1e-6);
  reading.watts = sensor(hwmon, "power1_average", 1e-6);
  if (!reading.watts) reading.watts = sensor(hwmon, "power1_input", 1e-6);
  reading.joules = sensor(hwmon, "energy1_input", 1e-6);
  for (const char* name : {"temp1_input", "temp2_input", "temp3_input"})
    raise_to(reading.celsius, sensor(hwmon, name, 1e-3));
  // A card's figures cover the work of its other partitions too.
  if (gpu.parts > 1) return reading;
  if (const auto percent = system_number(card / "gpu_busy_percent"))
    reading.utilisation = *percent / 100;
  reading.used_bytes = system_number(card / "mem_info_vram_used");
  return reading;
}

std::optional<bool> GpuSensors::is_held(const std::string& id) const {
  constexpr double kLeastContextBytes = 64 * kMebibyte;
  if (const auto listed = nvml_ ? nvml_->has_processes(id) : std::nullopt) return listed;
  const auto bytes = read(id).used_bytes;
  return bytes ? std::optional(*bytes >= kLeastContextBytes) : std::nullopt;
}

GpuUse GpuSensors::describe(const std::string& id) const {
  if (nvml_) return nvml_->describe(id);
  GpuUse about{id};
  if (!known_.contains(id)) return about;
  const DriverGpu& gpu = known_.at(id);
  const fs::path card = pci_folder(root_, gpu.bus_id);
  about.bus_id = gpu.bus_id;
  // A driver that came with the kernel has no version of its own.
  about.driver = read_system_file(card / "driver/module/version");
  about.power_limit_watts =
      sensor(hwmon_of(gpu, card), vendor_ == Vendor::kAmd ? "power1_cap" : "power1_max", 1e-6);
  // These cards have a switch inside. Intel's always reports its inner link as 1.0 x1.
  std::vector<PcieHop> hops = pcie_path(card);
  if (vendor_ == Vendor::kIntel && hops.size() > 1) hops.erase(hops.begin());
  std::erase_if(
      hops, [](const PcieHop& hop) { return !hop.current.is_known() || !hop.of_both.is_known(); });
  if (hops.empty()) return about;
  const auto narrowest = [&](PcieLink PcieHop::*link) {
    return std::ranges::min(each(hops, link), {}, &PcieLink::gb_per_second);
  };
  about.pcie_generation = narrowest(&PcieHop::current).generation;
  about.pcie_width = narrowest(&PcieHop::current).width;
  about.pcie_max_generation = narrowest(&PcieHop::of_both).generation;
  about.pcie_max_width = narrowest(&PcieHop::of_both).width;
  return about;
}

}  // namespace cnnbench
