#include "system/gpus.hpp"

#include "base/process.hpp"
#include "system/limits.hpp"

namespace cnnbench {
namespace {

// A node that a cgroup denies cannot be read, and ROCm does not number it either.
std::vector<DriverGpu> find_amd_gpus(const fs::path& root) {
  std::vector<DriverGpu> gpus;
  for (const fs::path& node : system_entries(root / "sys/class/kfd/kfd/topology/nodes")) {
    if (system_number(node / "gpu_id").value_or(0) == 0) continue;  // a CPU
    const auto property = [&](const char* name) {
      return static_cast<unsigned>(field_in(node / "properties", name).value_or(0));
    };
    // The bits that are not the bus's or the device's number the partition.
    const unsigned location = property("location_id");
    const std::string bus_id = fmt::format("{:04x}:{:02x}:{:02x}.0", property("domain"),
                                           location >> 8U & 0xFFU, location >> 3U & 0x1FU);
    gpus.push_back({Vendor::kAmd, bus_id,
                    static_cast<int>(std::ranges::count(gpus, bus_id, &DriverGpu::bus_id))});
  }
  for (DriverGpu& gpu : gpus)
    gpu.parts = static_cast<int>(std::ranges::count(gpus, gpu.bus_id, &DriverGpu::bus_id));
  return gpus;
}

std::vector<DriverGpu> find_intel_gpus(const fs::path& root) {
  const bool flat = environment_variable("ZE_FLAT_DEVICE_HIERARCHY") != "COMPOSITE";
  std::vector<DriverGpu> gpus;
  for (const fs::path& folder : system_entries(pci_folder(root))) {
    const std::string bus_id = folder.filename();
    const std::vector<fs::path> cards = system_entries(folder / "drm", "card");
    // The graphics in a processor are on its first bus.
    if (cards.empty() || bus_id.starts_with("0000:00:") ||
        read_pci_id(folder).gpu_vendor() != Vendor::kIntel)
      continue;
    // The driver xe lists tiles, and i915 lists GTs.
    const auto tiles = static_cast<int>(std::max(system_entries(folder, "tile").size(),
                                                 system_entries(cards[0] / "gt", "gt").size()));
    const int parts = flat ? std::max(1, tiles) : 1;
    for (int part = 0; part < parts; ++part) gpus.push_back({Vendor::kIntel, bus_id, part, parts});
  }
  return gpus;
}

/// A list ends at its first entry that names no GPU.
std::optional<std::vector<std::string>> gpus_listed_in(const char* variable) {
  const auto list = environment_variable(variable);
  if (!list) return {};
  std::vector<std::string> names = split(*list, ',');
  const auto is_invalid = [](const std::string& name) {
    return name.empty() || name[0] == '-' || name == "NoDevFiles";
  };
  names.erase(std::ranges::find_if(names, is_invalid), names.end());
  return names;
}

}  // namespace

std::vector<DriverGpu> find_driver_gpus(Vendor vendor, const fs::path& root) {
  if (vendor == Vendor::kAmd) return find_amd_gpus(root);
  if (vendor == Vendor::kIntel) return find_intel_gpus(root);
  std::vector<DriverGpu> gpus;
  for (const fs::path& folder : system_entries(root / "proc/driver/nvidia/gpus"))
    gpus.push_back({vendor, folder.filename()});
  return gpus;
}

std::optional<Vendor> vendor_of_drivers(const fs::path& root) {
  for (const Vendor vendor : {Vendor::kNvidia, Vendor::kAmd, Vendor::kIntel}) {
    if (!find_driver_gpus(vendor, root).empty()) return vendor;
  }
  return {};
}

std::optional<Vendor> vendor_of_variables() {
  for (const auto& [name, vendor] : {std::pair{"CUDA_VISIBLE_DEVICES", Vendor::kNvidia},
                                     {"ROCR_VISIBLE_DEVICES", Vendor::kAmd},
                                     {"HIP_VISIBLE_DEVICES", Vendor::kAmd},
                                     {"ZE_AFFINITY_MASK", Vendor::kIntel}}) {
    if (environment_variable(name)) return vendor;
  }
  return {};
}

std::optional<std::vector<std::string>> visible_gpu_names(Vendor vendor) {
  auto cuda = gpus_listed_in("CUDA_VISIBLE_DEVICES");
  if (vendor == Vendor::kNvidia) return cuda;
  if (vendor == Vendor::kIntel) return gpus_listed_in("ZE_AFFINITY_MASK");
  // HIP picks among what ROCr leaves. Slurm sets both to the same list, and means it only once.
  auto rocr = gpus_listed_in("ROCR_VISIBLE_DEVICES");
  auto hip = gpus_listed_in("HIP_VISIBLE_DEVICES");
  if (!hip) hip = cuda;
  if (!hip || hip == rocr) return rocr;
  if (!rocr) return hip;
  std::vector<std::string> names;
  for (const std::string& name : *hip) {
    const auto position = parse_integer(name);
    if (!position || *position >= std::ssize(*rocr)) break;
    names.push_back(rocr->at(*position));
  }
  return names;
}

std::optional<DriverGpu> locate_driver_gpu(Vendor vendor, const std::string& name,
                                           const fs::path& root) {
  const std::vector<DriverGpu> gpus = find_driver_gpus(vendor, root);
  // Where Intel's cards count whole, `1.0` is the first tile of the second.
  const std::vector<std::string> numbers = split(name, '.');
  if (const auto number = parse_integer(numbers[0]); number >= 0 && number < std::ssize(gpus)) {
    DriverGpu gpu = gpus[*number];
    if (const auto tile = numbers.size() > 1 ? parse_integer(numbers[1]) : std::nullopt)
      gpu = {vendor, gpu.bus_id, static_cast<int>(*tile), 2};
    return gpu;
  }
  for (const DriverGpu& gpu : gpus) {
    if (to_lower(name) == "gpu-" + system_text(pci_folder(root, gpu.bus_id) / "unique_id"))
      return gpu;
  }
  return {};
}

}  // namespace cnnbench
