#pragma once

#include <memory>
#include <optional>
#include <set>

#include "base/files.hpp"

namespace cnnbench::audit {

/// The `N` of each /dev/nvidiaN that a process holds open.
std::set<unsigned> open_gpus(const fs::path& root, pid_t pid);

/// NVIDIA's management library, loaded only if it is there.
class Nvml {
 public:
  Nvml();

  /// The share of time that the busiest of these GPUs has lately been at work.
  std::optional<double> utilisation(const std::set<unsigned>& minors) const;

 private:
  std::shared_ptr<void> library_;
};

}  // namespace cnnbench::audit
