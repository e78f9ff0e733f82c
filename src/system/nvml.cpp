#include "system/nvml.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace cnnbench {
namespace {

// The values in nvml.h.
constexpr unsigned kCoreClock = 1;
constexpr unsigned kMemoryClock = 2;
constexpr unsigned kDieSensor = 0;
constexpr unsigned kMostLinks = 18;
constexpr unsigned kCorrected = 0;
constexpr unsigned kUncorrected = 1;
constexpr unsigned kSinceLoading = 0;
constexpr int kInvalidArgument = 2;
constexpr int kNotSupported = 3;
constexpr int kInsufficientSize = 7;
constexpr int kFunctionNotFound = 13;
constexpr int kGpuIsLost = 15;
constexpr std::array kThrottleReasons{
    std::pair{0x4U, "power cap"}, std::pair{0x8U, "hardware slowdown"},
    std::pair{0x60U, "temperature"}, std::pair{0x80U, "power brake"}};

/// Every function of NVML returns 0 for success.
template <class... Arguments>
int call_in(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr ? function(arguments...) : kFunctionNotFound;
}

std::optional<double> from_thousandths(std::optional<double> value) {
  return value ? std::optional(*value / 1000) : value;
}

}  // namespace

Nvml::Nvml() {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (library == nullptr) return;
  const bool started = call_in(library, "nvmlInit_v2") == 0;
  library_.reset(library, [started](void* handle) {
    if (started) call_in(handle, "nvmlShutdown");
    dlclose(handle);
  });
}

template <class... Arguments>
int Nvml::status_of(const char* name, Arguments... arguments) const {
  return library_ ? call_in(library_.get(), name, arguments...) : kFunctionNotFound;
}

template <class... Arguments>
bool Nvml::call(const char* name, Arguments... arguments) const {
  return status_of(name, arguments...) == 0;
}

template <class T, class... Arguments>
std::optional<double> Nvml::ask(const char* name, Arguments... arguments) const {
  T value = 0;
  return call(name, arguments..., &value) ? std::optional(static_cast<double>(value))
                                          : std::nullopt;
}

void* Nvml::find(const std::string& uuid) const {
  void* device = nullptr;
  return call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) ? device : nullptr;
}

std::optional<double> Nvml::utilisation_of(void* device) const {
  std::array<unsigned, 2> percent{};  // of the cores, and of the memory
  if (!call("nvmlDeviceGetUtilizationRates", device, percent.data())) return std::nullopt;
  return percent[0] / 100.0;
}

std::optional<double> Nvml::utilisation(const std::set<unsigned>& minors) const {
  std::optional<double> busiest;
  const auto count = static_cast<unsigned>(ask("nvmlDeviceGetCount_v2").value_or(0));
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    unsigned minor = 0;
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        call("nvmlDeviceGetMinorNumber", device, &minor) && minors.contains(minor)) {
      busiest = std::max(busiest, utilisation_of(device));
    }
  }
  return busiest;
}

std::string Nvml::bus_id_of(void* device) const {
  struct PciInfo {
    std::array<char, 16> legacy_text;
    unsigned domain, bus, device, device_id, subsystem_id;
    std::array<char, 32> text;
  } pci{};
  if (!call("nvmlDeviceGetPciInfo_v3", device, &pci)) return "";
  return fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
}

GpuAddress Nvml::locate(const std::string& name) const {
  const auto count = static_cast<unsigned>(ask("nvmlDeviceGetCount_v2").value_or(0));
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    std::array<char, 96> uuid{};
    if (!call("nvmlDeviceGetHandleByIndex_v2", index, &device) ||
        !call("nvmlDeviceGetUUID", device, uuid.data(), static_cast<unsigned>(uuid.size())))
      continue;
    if (name.starts_with("GPU-") ? !std::string_view(uuid.data()).starts_with(name)
                                 : parse_integer(name) != index)
      continue;
    return {uuid.data(), bus_id_of(device)};
  }
  return {};
}

GpuReading Nvml::read(const std::string& uuid) const {
  void* device = find(uuid);
  unsigned sliced = 0;
  unsigned pending = 0;
  if (device == nullptr || (call("nvmlDeviceGetMigMode", device, &sliced, &pending) && sliced != 0))
    return {};
  GpuReading reading{.utilisation = utilisation_of(device),
                     .core_mhz = ask("nvmlDeviceGetClockInfo", device, kCoreClock),
                     .memory_mhz = ask("nvmlDeviceGetClockInfo", device, kMemoryClock),
                     .watts = from_thousandths(ask("nvmlDeviceGetPowerUsage", device)),
                     .joules = from_thousandths(
                         ask<unsigned long long>("nvmlDeviceGetTotalEnergyConsumption", device)),
                     .celsius = ask("nvmlDeviceGetTemperature", device, kDieSensor),
                     .used_bytes = {},
                     .throttled_by = {}};
  std::array<unsigned long long, 3> memory{};  // total, free and used
  if (call("nvmlDeviceGetMemoryInfo", device, memory.data())) reading.used_bytes = memory[2];
  unsigned long long reasons = 0;
  call("nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons);
  for (const auto& [bits, name] : kThrottleReasons) {
    if ((reasons & bits) != 0) reading.throttled_by.insert(name);
  }
  return reading;
}

std::optional<bool> Nvml::has_processes(const std::string& uuid) const {
  void* device = find(uuid);
  if (device == nullptr) return {};
  for (const char* name :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"}) {
    unsigned room = 0;
    const int status = status_of(name, device, &room, static_cast<void*>(nullptr));
    if (status == 0 || status == kInsufficientSize) return status != 0;
  }
  return {};
}

GpuUse Nvml::describe(const std::string& uuid) const {
  GpuUse about{uuid};
  std::array<char, 80> driver{};
  if (call("nvmlSystemGetDriverVersion", driver.data(), static_cast<unsigned>(driver.size())))
    about.driver = driver.data();
  void* device = find(uuid);
  if (device == nullptr) return about;
  if (const std::string bus_id = bus_id_of(device); !bus_id.empty()) about.bus_id = bus_id;
  about.pcie_generation = ask("nvmlDeviceGetCurrPcieLinkGeneration", device);
  about.pcie_width = ask("nvmlDeviceGetCurrPcieLinkWidth", device);
  about.pcie_max_generation = ask("nvmlDeviceGetMaxPcieLinkGeneration", device);
  about.pcie_max_width = ask("nvmlDeviceGetMaxPcieLinkWidth", device);
  about.power_limit_watts = from_thousandths(ask("nvmlDeviceGetEnforcedPowerLimit", device));
  if (const auto links = nvlinks_of(device)) about.nvlinks = std::ranges::count(*links, true);
  return about;
}

std::optional<std::vector<bool>> Nvml::nvlinks_of(void* device) const {
  std::vector<bool> links;
  for (unsigned link = 0; link < kMostLinks; ++link) {
    unsigned active = 0;
    const int status = status_of("nvmlDeviceGetNvLinkState", device, link, &active);
    if (status == kNotSupported || status == kInvalidArgument) continue;
    if (status != 0) return {};
    links.push_back(active != 0);
  }
  return links;
}

std::vector<NvmlCard> Nvml::cards() const {
  std::vector<NvmlCard> cards(static_cast<std::size_t>(ask("nvmlDeviceGetCount_v2").value_or(0)));
  for (unsigned index = 0; index < cards.size(); ++index) {
    NvmlCard& card = cards[index] = {index};
    void* device = nullptr;
    const int status = status_of("nvmlDeviceGetHandleByIndex_v2", index, &device);
    card.lost = status == kGpuIsLost;
    if (status != 0) continue;
    card.bus_id = bus_id_of(device);
    unsigned now = 0;
    unsigned after_restart = 0;
    const int of_ecc = status_of("nvmlDeviceGetEccMode", device, &now, &after_restart);
    card.lost = of_ecc == kGpuIsLost;
    if (of_ecc == 0) card.ecc_enabled = now != 0;
    const auto errors = [&](unsigned kind) {
      return ask<unsigned long long>("nvmlDeviceGetTotalEccErrors", device, kind, kSinceLoading);
    };
    card.corrected_errors = errors(kCorrected);
    card.uncorrected_errors = errors(kUncorrected);
    if (NvmlCard::RemappedRows rows; call("nvmlDeviceGetRemappedRows", device, &rows.corrected,
                                          &rows.uncorrected, &rows.pending, &rows.failed))
      card.rows = rows;
    if (const auto pending = ask("nvmlDeviceGetRetiredPagesPendingStatus", device))
      card.retirement_pending = *pending != 0;
    card.throttle_bits =
        ask<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", device);
    card.nvlinks = nvlinks_of(device);
    card.utilisation = utilisation_of(device);
  }
  return cards;
}

}  // namespace cnnbench
