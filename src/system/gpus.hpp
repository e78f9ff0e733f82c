#pragma once

#include "system/pci.hpp"

// The GPUs that the kernel's drivers show, and those of them that this process may use.
namespace cnnbench {

/// What a framework takes for one GPU: a card, a partition of an MI300, or a tile of Intel's Max.
struct DriverGpu {
  Vendor vendor;
  std::string bus_id;
  int part = 0;
  int parts = 1;  ///< of its card
};

/// In the order in which the vendor's runtime numbers them.
std::vector<DriverGpu> find_driver_gpus(Vendor vendor, const fs::path& root);

/// The first vendor that has any. Beside NVIDIA's cards, another is likely the processor's own.
std::optional<Vendor> vendor_of_drivers(const fs::path& root);

/// That of the first variable that is set, of those that choose GPUs.
std::optional<Vendor> vendor_of_variables();

/// The numbers or UUIDs that the vendor's variables leave visible; nothing if none is set.
/// toolchain.bash reads them by the same rule.
std::optional<std::vector<std::string>> visible_gpu_names(Vendor vendor);

/// The card of AMD or Intel that one of those names means.
std::optional<DriverGpu> locate_driver_gpu(Vendor vendor, const std::string& name,
                                           const fs::path& root);

}  // namespace cnnbench
