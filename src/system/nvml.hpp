#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "schema/accounts.hpp"

namespace cnnbench {

/// A GPU's sensors at one moment. What a card does not offer is absent.
struct GpuReading {
  std::optional<double> utilisation;  ///< the share of time at work, lately
  std::optional<double> core_mhz;
  std::optional<double> memory_mhz;
  std::optional<double> watts;
  std::optional<double> joules;  ///< since the driver was loaded
  std::optional<double> celsius;
  std::optional<double> used_bytes;
  std::set<std::string> throttled_by;
};

/// Both are empty for a GPU that NVML does not know.
struct GpuAddress {
  std::string uuid{};
  std::string bus_id{};
};

/// What NVML says of a card's health. What it does not say is absent.
struct NvmlCard {
  struct RemappedRows {
    unsigned corrected = 0;
    unsigned uncorrected = 0;
    unsigned pending = 0;
    unsigned failed = 0;
  };

  unsigned index = 0;
  bool lost = false;  ///< it has fallen off the bus
  std::string bus_id{};
  std::optional<bool> ecc_enabled{};
  std::optional<double> corrected_errors{};  ///< this and the next since the driver was loaded
  std::optional<double> uncorrected_errors{};
  std::optional<RemappedRows> rows{};
  std::optional<bool> retirement_pending{};  ///< before Ampere, in place of `rows`
  std::optional<std::uint64_t> throttle_bits{};
  std::optional<std::vector<bool>> nvlinks{};  ///< whether each is active
  std::optional<double> utilisation{};
};

/// NVIDIA's management library, loaded only if it is there. It is called by name, since toolkits
/// often lack its header.
class Nvml {
 public:
  Nvml();

  /// The share of time that the busiest of these /dev/nvidiaN has lately been at work.
  std::optional<double> utilisation(const std::set<unsigned>& minors) const;

  /// Empty for a MIG slice, whose card's sensors cover other people's work too.
  GpuReading read(const std::string& uuid) const;
  /// Whether any process has a context on it.
  std::optional<bool> has_processes(const std::string& uuid) const;
  /// The driver, the power limit and the links. Ask under load, since an idle link slows down.
  GpuUse describe(const std::string& uuid) const;

  /// The GPU that `CUDA_VISIBLE_DEVICES` means by this number, in PCI order, or start of a UUID.
  GpuAddress locate(const std::string& name) const;

  /// Every card that this process may see, in PCI order.
  std::vector<NvmlCard> cards() const;

 private:
  template <class... Arguments>
  int status_of(const char* name, Arguments... arguments) const;
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const;
  template <class T = unsigned, class... Arguments>
  std::optional<double> ask(const char* name, Arguments... arguments) const;
  void* find(const std::string& uuid) const;
  std::string bus_id_of(void* device) const;
  std::optional<std::vector<bool>> nvlinks_of(void* device) const;
  std::optional<double> utilisation_of(void* device) const;

  std::shared_ptr<void> library_;
};

}  // namespace cnnbench
