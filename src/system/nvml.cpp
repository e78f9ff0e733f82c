#include "system/nvml.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

#include "base/text.hpp"

namespace cnnbench {
namespace {

// The values in nvml.h.
constexpr unsigned kCoreClock = 1;
constexpr unsigned kMemoryClock = 2;
constexpr unsigned kDieSensor = 0;
constexpr unsigned kMostLinks = 18;
constexpr std::array kThrottleReasons{
    std::pair{0x4U, "power cap"}, std::pair{0x8U, "hardware slowdown"},
    std::pair{0x60U, "temperature"}, std::pair{0x80U, "power brake"}};

/// Every function of NVML returns 0 for success.
template <class... Arguments>
bool call_in(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr && function(arguments...) == 0;
}

std::optional<double> from_thousandths(std::optional<double> value) {
  return value ? std::optional(*value / 1000) : value;
}

}  // namespace

Nvml::Nvml() {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (library == nullptr) return;
  const bool started = call_in(library, "nvmlInit_v2");
  library_.reset(library, [started](void* handle) {
    if (started) call_in(handle, "nvmlShutdown");
    dlclose(handle);
  });
}

template <class... Arguments>
bool Nvml::call(const char* name, Arguments... arguments) const {
  return library_ && call_in(library_.get(), name, arguments...);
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
  about.nvlinks = 0;
  for (unsigned link = 0; link < kMostLinks; ++link)
    *about.nvlinks += ask("nvmlDeviceGetNvLinkState", device, link) == 1 ? 1 : 0;
  return about;
}

}  // namespace cnnbench
