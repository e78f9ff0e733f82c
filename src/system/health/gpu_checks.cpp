#include "base/fold.hpp"
#include "system/health/counters.hpp"
#include "system/health/health.hpp"
#include "system/health/kernel_log.hpp"

namespace cnnbench::health {
namespace {

using State = std::pair<Health, std::string>;

State remapped_rows_of(const NvmlCard& card) {
  if (!card.rows) {
    if (!card.retirement_pending) return {Health::kUnknown, "NVML does not say"};
    return *card.retirement_pending
               ? State{Health::kWarning, "pages wait to be retired; reset the card"}
               : State{Health::kOk, "no page waits to be retired"};
  }
  const auto [corrected, uncorrected, pending, failed] = *card.rows;
  const std::string counts =
      fmt::format("{} rows were remapped for uncorrected errors, and {} for corrected ones",
                  uncorrected, corrected);
  if (failed != 0) return {Health::kFailed, "a row could not be remapped; " + counts};
  if (pending != 0)
    return {Health::kWarning, "a row waits to be remapped; reset the card; " + counts};
  return {uncorrected > 0 ? Health::kWarning : Health::kOk, counts};
}

// A card at work is meant to reach its power cap. A bare hardware slowdown also shows in passing
// while the clock changes.
State throttling_of(const NvmlCard& card) {
  if (!card.throttle_bits) return {Health::kUnknown, "NVML does not say"};
  for (const auto& [bit, status, detail] :
       {std::tuple{0x80U, Health::kFailed, "the power supply's brake is on"},
        {0x40U, Health::kFailed, "the hardware slows it down for its heat"},
        {0x20U, Health::kWarning, "the driver slows it down for its heat"},
        {0x08U, Health::kWarning, "the hardware slows it down"}}) {
    if ((*card.throttle_bits & bit) != 0) return {status, detail};
  }
  return {Health::kOk, "not throttled"};
}

std::ptrdiff_t active_nvlinks(const NvmlCard& card) {
  return card.nvlinks ? std::ranges::count(*card.nvlinks, true) : 0;
}

// A PCIe card has links that no bridge may join, so a card is held against the node's others.
State nvlinks_of(const NvmlCard& card, const std::vector<NvmlCard>& all) {
  if (!card.nvlinks) return {Health::kUnknown, "NVML does not say"};
  if (card.nvlinks->empty()) return {Health::kAbsent, "the card has none"};
  const auto active = active_nvlinks(card);
  const std::string text =
      fmt::format("{} of its {} links are active", active, card.nvlinks->size());
  if (active == std::ssize(*card.nvlinks)) return {Health::kOk, text};
  const auto counts = each(all, active_nvlinks);
  if (active == 0 && 2 * std::ranges::count(counts, 0) >= std::ssize(all))
    return {Health::kUnknown, text + ", which is right only for a card without a bridge"};
  const auto most = std::ranges::max(counts);
  if (active < most)
    return {Health::kFailed, fmt::format("{}, and another card has {}", text, most)};
  return {Health::kWarning, text};
}

void add_nvidia_card(const NvmlCard& card, const std::vector<NvmlCard>& all, Checks& checks) {
  const ComponentErrors errors = ecc_errors(card);
  const auto add = [&](const char* check, const State& state) {
    checks.push_back({check, errors.component, state.first, state.second});
  };
  if (card.lost) return add("gpu", {Health::kFailed, "it has fallen off the bus"});
  if (card.ecc_enabled == false) {
    add("gpu_ecc", {Health::kWarning, "ECC is off, so errors go unseen"});
  } else {
    checks.push_back(errors.judge("gpu_ecc"));
  }
  add("gpu_remapped_rows", remapped_rows_of(card));
  add("gpu_throttling", throttling_of(card));
  add("nvlink", nvlinks_of(card, all));
  if (card.nvlinks) checks.back().amount = active_nvlinks(card);
}

/// Each line of the file ends in R for a retired page, P for a pending one, or F.
State retired_pages_of(const fs::path& card) {
  const auto text = read_system_file(card / "ras/gpu_vram_bad_pages");
  if (!text) return {Health::kUnknown, "the driver does not say"};
  const auto pages = [&](const char* flag) {
    return std::ranges::count_if(split(*text, '\n'),
                                 [&](const std::string& line) { return line.ends_with(flag); });
  };
  if (pages(": F") > 0) return {Health::kFailed, "a bad page could not be retired"};
  if (pages(": P") > 0) return {Health::kWarning, "pages wait to be retired; reset the card"};
  return {pages(": R") > 0 ? Health::kWarning : Health::kOk,
          fmt::format("{} bad pages were retired", pages(": R"))};
}

bool may_have_nvidia_gpus(const fs::path& root) {
  const std::vector<fs::path> devices = system_entries(pci_folder(root));
  return devices.empty() || std::ranges::any_of(devices, [](const fs::path& folder) {
           return read_pci_id(folder).gpu_vendor() == Vendor::kNvidia;
         });
}

}  // namespace

Checks check_gpus(const fs::path& root) {
  Checks checks;
  std::set<std::string> checked;
  const std::vector<NvmlCard> cards = Nvml().cards();
  for (const NvmlCard& card : cards) {
    add_nvidia_card(card, cards, checks);
    checked.insert(card.bus_id);
  }
  for (const ComponentErrors& card : amd_errors(root)) {
    const auto [status, detail] = retired_pages_of(pci_folder(root, card.gpu));
    checks.insert(checks.end(), {card.judge("gpu_ecc"),
                                 {"gpu_remapped_rows", card.component, status, detail},
                                 {"gpu_throttling", card.component, Health::kUnknown,
                                  "it is read only from NVML"}});
    checked.insert(card.gpu);
  }
  for (const fs::path& device : watched_pci_devices(root)) {
    const auto vendor = read_pci_id(device).gpu_vendor();
    if (!vendor || checked.contains(device.filename())) continue;
    checks.push_back({"gpu", "GPU " + device.filename().string(), Health::kUnknown,
                      vendor == Vendor::kIntel
                          ? "the errors of Intel's cards are not read"
                          : "it is on the bus, but its driver does not show it to this process"});
  }
  if (!checks.empty()) return checks;
  if (system_entries(pci_folder(root)).empty())
    return {{"gpu", "the node", Health::kUnknown, "the PCI bus cannot be read"}};
  return {{"gpu", "the node", Health::kAbsent, "the PCI bus has none"}};
}

Checks check_xids(const fs::path& root) {
  KernelLog log(root);
  std::map<std::string, std::map<int, int>> by_card;
  for (const Xid& xid : find_xids(log.read_new())) ++by_card[xid.bus_id][xid.number];
  Checks checks;
  for (const auto& [bus_id, counts] : by_card) {
    Health status = Health::kOk;
    std::vector<std::string> parts;
    for (const auto& [number, count] : counts) {
      const bool excused = Xid{bus_id, number}.is_a_programs();
      if (!excused) status = Health::kFailed;
      parts.push_back(fmt::format("Xid {} {}{}", number,
                                  count == 1 ? "once" : fmt::format("{} times", count),
                                  excused ? " (a program's fault)" : ""));
    }
    checks.push_back(
        {"gpu_xid", "GPU " + bus_id, status, "the kernel has logged " + join(parts, ", ")});
  }
  if (!checks.empty() || !may_have_nvidia_gpus(root)) return checks;
  if (!log.is_readable())
    return {{"gpu_xid", "the node", Health::kUnknown, "this user may not read the kernel's log"}};
  return {{"gpu_xid", "the node", Health::kOk, "the kernel's log has none"}};
}

}  // namespace cnnbench::health
