#include "audit/gpu_use.hpp"

#include <dlfcn.h>

#include <array>

#include "base/text.hpp"

namespace cnnbench::audit {
namespace {

/// Every function of NVML returns 0 for success.
template <class... Arguments>
bool call(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr && function(arguments...) == 0;
}

}  // namespace

std::set<unsigned> open_gpus(const fs::path& root, pid_t pid) {
  constexpr std::string_view kStem = "/dev/nvidia";
  std::set<unsigned> minors;
  std::error_code error;
  for (fs::directory_iterator entry(root / "proc" / std::to_string(pid) / "fd", error), end;
       !error && entry != end; entry.increment(error)) {
    std::error_code closed;
    const std::string target = fs::read_symlink(entry->path(), closed);
    if (const auto minor =
            target.starts_with(kStem) ? parse_integer(target.substr(kStem.size())) : std::nullopt)
      minors.insert(*minor);
  }
  return minors;
}

Nvml::Nvml() {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (library == nullptr) return;
  const bool started = call(library, "nvmlInit_v2");
  library_.reset(library, [started](void* handle) {
    if (started) call(handle, "nvmlShutdown");
    dlclose(handle);
  });
}

std::optional<double> Nvml::utilisation(const std::set<unsigned>& minors) const {
  unsigned count = 0;
  if (!library_ || !call(library_.get(), "nvmlDeviceGetCount_v2", &count)) return std::nullopt;
  std::optional<double> busiest;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    unsigned minor = 0;
    std::array<unsigned, 2> percent{};  // of the cores, and of the memory
    if (call(library_.get(), "nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        call(library_.get(), "nvmlDeviceGetMinorNumber", device, &minor) &&
        minors.contains(minor) &&
        call(library_.get(), "nvmlDeviceGetUtilizationRates", device, percent.data())) {
      busiest = std::max(busiest.value_or(0), percent[0] / 100.0);
    }
  }
  return busiest;
}

}  // namespace cnnbench::audit
