#include <csignal>
#include <cstdio>
#include <map>
#include <sstream>

#include "cuda/stand_in/stand_in.hpp"

namespace stand_in {
namespace {

constexpr int kCards = 4;
thread_local int current = 0;
thread_local bool hung = false;

/// As CUDA reads it: numbers or the starts of UUIDs, up to the first that names no card.
std::vector<int> visible_cards() {
  std::vector<int> cards;
  std::istringstream list(setting("CUDA_VISIBLE_DEVICES", "0,1"));
  for (std::string name; std::getline(list, name, ',');) {
    int card = 0;
    while (card < kCards && name != std::to_string(card) &&
           !name.starts_with("GPU-0" + std::to_string(card)))
      ++card;
    if (card == kCards) break;
    cards.push_back(card);
  }
  return cards;
}

int driver_version() {
  return std::stoi(setting("STAND_IN_DRIVER", std::to_string(CUDART_VERSION)));
}

}  // namespace

std::string setting(const char* name, const std::string& standard) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : standard;
}

bool is_hung() { return hung; }

bool fails_at(const std::string& moment) {
  const std::string own = std::to_string(visible_cards().at(current)) + " " + moment;
  const std::string fault = setting("STAND_IN_FAULT");
  if (fault == own + " death") std::raise(SIGKILL);
  if (fault == own + " freeze") std::raise(SIGSTOP);
  if (fault == own + " hang") hung = true;
  return fault == own + " error";
}

Model model() {
  static const std::map<std::string, Model> kModels{{"H100", {90, 132, 232448, 50 << 20}},
                                                    {"A100", {80, 108, 166912, 40 << 20}},
                                                    {"T4", {75, 40, 65536, 4 << 20}},
                                                    {"V100", {70, 80, 98304, 6 << 20}}};
  return kModels.at(setting("STAND_IN_GPU", "H100"));
}

}  // namespace stand_in

using namespace stand_in;

cudaError_t cudaDriverGetVersion(int* version) {
  *version = driver_version();
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (driver_version() / 1000 < CUDART_VERSION / 1000) return cudaErrorInsufficientDriver;
  *count = static_cast<int>(visible_cards().size());
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= std::ssize(visible_cards())) return cudaErrorInvalidDevice;
  current = device;
  return fails_at("start") ? cudaErrorECCUncorrectable : cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {};
  // The driver takes no time from a card whose name starts so.
  std::snprintf(properties->name, sizeof(properties->name), "Simulated %s",
                setting("STAND_IN_GPU", "H100").c_str());
  properties->pciBusID = visible_cards().at(device);
  properties->uuid.bytes[0] = static_cast<char>(properties->pciBusID);
  properties->major = model().capability / 10;
  properties->minor = model().capability % 10;
  properties->multiProcessorCount = model().multiprocessors;
  std::size_t free = 0;
  return cudaMemGetInfo(&free, &properties->totalGlobalMem);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int /*from*/, int /*to*/) {
  *can = 1;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  *greatest = -1;
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }
