#pragma once

#include <array>

#include "schema/record.hpp"

// Probes time one component of a machine, where a model times them all together (docs/probes.md).
namespace cnnbench {

constexpr auto kGigabytesPerSecond = "GB/s";
constexpr auto kTeraflopsPerSecond = "TFLOP/s";

struct Probe {
  /// What gets a cell of its own.
  enum class Scope {
    kNumaNode,   ///< each of them, and each GPU
    kSocket,     ///< the same
    kDirection,  ///< each way between the host and each GPU
    kRanks,      ///< all of a device's together
    kPairs,      ///< the nodes together, and the GPUs of a node
  };

  const char* name;
  Scope scope;
  const char* unit = kGigabytesPerSecond;

  bool computes() const { return std::string_view(unit) == kTeraflopsPerSecond; }
  bool needs_ranks() const { return scope == Scope::kRanks || scope == Scope::kPairs; }
};

inline constexpr std::array kProbes{Probe{"memory_bandwidth", Probe::Scope::kNumaNode},
                                    Probe{"gemm", Probe::Scope::kSocket, kTeraflopsPerSecond},
                                    Probe{"host_to_device", Probe::Scope::kDirection},
                                    Probe{"all_reduce", Probe::Scope::kRanks},
                                    Probe{"links", Probe::Scope::kPairs}};

/// Null for a model's name.
inline const Probe* find_probe(std::string_view name) {
  const auto* found = std::ranges::find(kProbes, name, &Probe::name);
  return found != kProbes.end() ? found : nullptr;
}

/// What a probe's cell measures.
struct Component {
  std::string name{};  ///< such as `socket 1`; empty if the matrix has none for the probe
  std::optional<int> numa{};
  std::optional<int> socket{};
  bool to_host = false;
  std::string obstacle{};  ///< why there is none
};

struct MessageTime {
  std::int64_t bytes = 0;
  double seconds = 0;

  CNNBENCH_RECORD(bytes, seconds)
};

/// What each link carries of an all-reduce's bytes, by which nccl-tests gives bus bandwidth.
constexpr double bus_share(std::int64_t ranks) { return 2.0 * (ranks - 1) / ranks; }

/// A node, or a GPU or rank of one.
struct Endpoint {
  std::string name{};
  std::string host{};
  IfAny<std::vector<std::string>> switches{};  ///< above it in Slurm's topology, from the top

  CNNBENCH_RECORD(name, host, switches)
};

/// The pairs that were measured, as lists of one length. `a` and `b` are positions in `endpoints`.
struct LinkMatrix {
  IfAny<std::vector<Endpoint>> endpoints{};  ///< which the driver adds
  std::vector<int> a{};
  std::vector<int> b{};
  std::vector<double> gb_per_second{};
  std::vector<double> latency_us{};

  CNNBENCH_RECORD(endpoints, a, b, gb_per_second, latency_us)
};

struct ProbeAccount {
  double amount = 0;                             ///< the bytes or FLOPs of a step
  std::int64_t bytes = 0;                        ///< of one array or message
  IfAny<std::vector<MessageTime>> all_reduce{};  ///< from the smallest message to the largest
  std::optional<LinkMatrix> links{};

  CNNBENCH_RECORD(amount, bytes, all_reduce, links)
};

}  // namespace cnnbench
