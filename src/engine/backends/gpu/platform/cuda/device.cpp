#include "engine/backends/gpu/platform/device.hpp"

#include "base/process.hpp"
#include "engine/backends/gpu/platform/cuda/check.hpp"
#include "engine/backends/gpu/platform/libraries.hpp"

namespace cnnbench::gpu {
namespace {

std::string version_text(cudaError_t (*read)(int*)) {
  int version = 0;
  read(&version);
  return version == 0 ? "" : fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int count_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  if (status == cudaErrorNoDevice) return 0;
  if (kDriver.version().empty())
    throw UnavailableError("no GPU can be used: this node has no NVIDIA driver");
  if (status == cudaErrorInsufficientDriver) {
    throw UnavailableError("the GPU driver serves CUDA {}, which is too old for this build's {}",
                           kDriver.version(), kRuntime.version());
  }
  throw UnavailableError("no GPU can be used: {}", cudaGetErrorString(status));
}

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

}  // namespace

void require_gpus(std::span<const int> ids, Precision precision) {
  const int count = count_gpus();
  if (const int needed = std::ranges::max(ids) + 1; needed > count) {
    const auto visible = environment_variable("CUDA_VISIBLE_DEVICES");
    throw UnavailableError("CUDA sees {} GPUs{}, and {} are needed", count,
                           visible ? " with CUDA_VISIBLE_DEVICES=" + quote(*visible) : "", needed);
  }
  for (const int id : ids) {
    const Card card = describe_card(id);
    if (card.capability < 80 && (precision == Precision::kBf16 || precision == Precision::kTf32))
      throw UnavailableError("the GPU {} has no {}", card.name, name_of(precision));
    if (constexpr std::size_t kFirstWithoutVolta = 91100;
        card.capability < 75 && cudnnGetVersion() >= kFirstWithoutVolta) {
      throw UnavailableError("the GPU {} needs cuDNN 9.10 or older, not {}", card.name,
                             kDnn.version());
    }
  }
}

Card describe_card(int id) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, id), "describe a GPU");
  return {properties.name,
          uuid_text(properties.uuid),
          fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID, properties.pciBusID,
                      properties.pciDeviceID),
          10 * properties.major + properties.minor,
          properties.multiProcessorCount,
          static_cast<double>(properties.totalGlobalMem)};
}

bool can_reach(int from, int to) {
  int can = 0;
  check(cudaDeviceCanAccessPeer(&can, from, to), "query peer access");
  return can != 0;
}

void use_gpu(int id) {
  const cudaError_t status = cudaSetDevice(id);
  if (status == cudaErrorDevicesUnavailable)
    throw UnavailableError("GPU {} is in use by another process, or set to refuse work", id);
  check(status, fmt::format("use GPU {}", id));
}

int current_gpu() {
  int id = 0;
  check(cudaGetDevice(&id), "name the current GPU");
  return id;
}

const Library kRuntime{"cuda", "CUDA", [] { return version_text(cudaRuntimeGetVersion); }};
const Library kDriver{"cuda_driver", "CUDA driver",
                      [] { return version_text(cudaDriverGetVersion); }};

}  // namespace cnnbench::gpu
