#include "system/health/error_watch.hpp"

#include "base/fold.hpp"

namespace cnnbench {

ErrorWatch::ErrorWatch(bool uses_gpus, fs::path root) : root_(std::move(root)), log_(root_) {
  if (uses_gpus) nvml_.emplace();
  log_.skip_to_end();
  for (const health::ComponentErrors& errors : read()) {
    for (const health::ErrorCount& counter : errors.counts)
      before_[{errors.component, counter.what}] = counter.count;
  }
}

std::vector<health::ComponentErrors> ErrorWatch::read() const {
  std::vector<health::ComponentErrors> components = health::edac_errors(root_);
  for (const fs::path& device : health::watched_pci_devices(root_))
    components.push_back(health::pcie_errors(device));
  for (const fs::path& port : health::infiniband_ports(root_))
    components.push_back(health::port_errors(port));
  if (!nvml_) return components;
  std::ranges::move(health::amd_errors(root_), std::back_inserter(components));
  for (const NvmlCard& card : nvml_->cards()) components.push_back(health::ecc_errors(card));
  return components;
}

NewErrors ErrorWatch::since_start(const std::vector<GpuUse>& gpus) {
  const auto own = each(gpus, [](const GpuUse& gpu) { return gpu.bus_id.value_or(""); });
  const auto concerns_us = [&](const std::string& bus_id) {
    return bus_id.empty() || (nvml_ && (own.empty() || std::ranges::count(own, "") > 0 ||
                                        std::ranges::count(own, bus_id) > 0));
  };
  NewErrors found;
  for (const health::ComponentErrors& errors : read()) {
    for (const auto& [what, uncorrected, count] : errors.counts) {
      const std::optional<double> then = before_[{errors.component, what}];
      if (!then || count <= then || !concerns_us(errors.gpu)) continue;
      (uncorrected ? found.uncorrected : found.corrected)
          .push_back(fmt::format("the count of {} on {} rose by {:.0f}", what, errors.component,
                                 *count - *then));
    }
  }
  for (const health::Xid& xid : health::find_xids(log_.read_new())) {
    const std::string text = fmt::format("GPU {} logged Xid {}", xid.bus_id, xid.number);
    if (!xid.is_a_programs() && concerns_us(xid.bus_id) &&
        std::ranges::count(found.uncorrected, text) == 0)
      found.uncorrected.push_back(text);
  }
  return found;
}

}  // namespace cnnbench
