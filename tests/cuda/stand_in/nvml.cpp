// A libnvidia-ml.so.1 whose cards draw 250 W, and are too hot.
#include <array>
#include <chrono>
#include <cstdio>

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  std::snprintf(version, size, "simulated");
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* /*uuid*/, void** device) {
  static char card = 0;
  *device = &card;
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 4;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  static std::array<unsigned, 4> cards{0, 1, 2, 3};
  *device = &cards.at(index);
  return 0;
}

int nvmlDeviceGetUUID(void* device, char* uuid, unsigned size) {
  std::snprintf(uuid, size, "GPU-%02u000000-0000-0000-0000-000000000000",
                *static_cast<unsigned*>(device));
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

int nvmlDeviceGetTemperature(void* /*device*/, unsigned /*sensor*/, unsigned* celsius) {
  *celsius = 91;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
  *reasons = 0x24;  // the power cap, and software's thermal slowdown
  return 0;
}
}
