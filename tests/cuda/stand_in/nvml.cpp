// A libnvidia-ml.so.1 whose four cards draw 250 W, and are too hot. The file that STAND_IN_NVML
// names says otherwise, in lines such as `2 uncorrected 1` or `all throttle 0`, of which the last
// counts. A negative value is an error code. The names, arguments and units are those of nvml.h.
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

namespace {

constexpr int kInvalidArgument = 2;
constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;
constexpr int kInsufficientSize = 7;
std::array<unsigned, 4> cards{0, 1, 2, 3};

unsigned index_of(void* device) { return *static_cast<unsigned*>(device); }

long long value_of(void* device, const std::string& key, long long standard) {
  const char* path = std::getenv("STAND_IN_NVML");
  std::ifstream file(path != nullptr ? path : "");
  long long value = 0;
  for (std::string card, name; file >> card >> name >> value;) {
    if (name == key && (card == "all" || card == std::to_string(index_of(device))))
      standard = value;
  }
  return standard;
}

template <class T>
int give(void* device, const std::string& key, long long standard, T* answer) {
  const long long value = value_of(device, key, standard);
  if (value < 0) return static_cast<int>(-value);
  *answer = static_cast<T>(value);
  return 0;
}

struct PciInfo {
  std::array<char, 16> legacy_text;
  unsigned domain, bus, device;
};

}  // namespace

extern "C" {

int nvmlInit_v2() {
  std::this_thread::sleep_for(std::chrono::seconds(value_of(cards.data(), "seconds_to_start", 0)));
  return 0;
}

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  std::snprintf(version, size, "simulated");
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  for (unsigned& card : cards) {
    *device = &card;
    if (std::string(uuid).find("GPU-0" + std::to_string(card)) == 0) return 0;
  }
  return kNotFound;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = cards.size();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  *device = &cards.at(index);
  int unused = 0;
  return give(*device, "handle", 0, &unused);
}

int nvmlDeviceGetUUID(void* device, char* uuid, unsigned size) {
  std::snprintf(uuid, size, "GPU-%02u000000-0000-0000-0000-000000000000", index_of(device));
  return 0;
}

int nvmlDeviceGetPciInfo_v3(void* device, PciInfo* pci) {
  *pci = {{}, 0, 0x10 + index_of(device), 0};
  return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void* /*device*/, unsigned long long* millijoules) {
  *millijoules =
      250 * (std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1));
  return 0;
}

int nvmlDeviceGetMemoryInfo(void* /*device*/, unsigned long long* total_free_and_used) {
  for (const unsigned long long gibibytes : {80, 77, 3}) *total_free_and_used++ = gibibytes << 30U;
  return 0;
}

int nvmlDeviceGetUtilizationRates(void* device, unsigned* percent) {
  return give(device, "busy", -kNotSupported, percent);
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, void* /*processes*/) {
  const unsigned room = *count;
  const int status = give(device, "processes", 1, count);
  return status == 0 && *count > room ? kInsufficientSize : status;
}

int nvmlDeviceGetTemperature(void* device, unsigned /*sensor*/, unsigned* celsius) {
  return give(device, "celsius", 91, celsius);
}

// By default the power cap, and software's thermal slowdown.
int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, unsigned long long* reasons) {
  return give(device, "throttle", 0x24, reasons);
}

int nvmlDeviceGetEccMode(void* device, unsigned* current, unsigned* pending) {
  *pending = 1;
  return give(device, "ecc", 1, current);
}

// The counts of a card's whole life are not those that say how it is now.
int nvmlDeviceGetTotalEccErrors(void* device, unsigned uncorrected, unsigned aggregate,
                                unsigned long long* count) {
  return give(device,
              aggregate != 0     ? "aggregate"
              : uncorrected != 0 ? "uncorrected"
                                 : "corrected",
              aggregate, count);
}

int nvmlDeviceGetRemappedRows(void* device, unsigned* corrected, unsigned* uncorrected,
                              unsigned* pending, unsigned* failed) {
  give(device, "rows_corrected", 0, corrected);
  give(device, "rows_pending", 0, pending);
  give(device, "rows_failed", 0, failed);
  return give(device, "rows_uncorrected", 0, uncorrected);
}

int nvmlDeviceGetRetiredPagesPendingStatus(void* device, unsigned* pending) {
  return give(device, "pages_pending", -kNotSupported, pending);
}

int nvmlDeviceGetNvLinkState(void* device, unsigned link, unsigned* active) {
  unsigned links = 0;
  if (const int status = give(device, "nvlinks", 12, &links); status != 0) return status;
  *active = link >= value_of(device, "nvlinks_down", 0) ? 1 : 0;
  return link < links ? 0 : kInvalidArgument;
}

int nvmlDeviceGetCurrPcieLinkGeneration(void* device, unsigned* generation) {
  return give(device, "pcie_generation", 4, generation);
}
int nvmlDeviceGetCurrPcieLinkWidth(void* device, unsigned* width) {
  return give(device, "pcie_width", 16, width);
}
int nvmlDeviceGetMaxPcieLinkGeneration(void* device, unsigned* generation) {
  return give(device, "pcie_max_generation", 4, generation);
}
int nvmlDeviceGetMaxPcieLinkWidth(void* device, unsigned* width) {
  return give(device, "pcie_max_width", 16, width);
}
}
