#pragma once

#include "schema/device.hpp"

// How the processes of an outer launch divide their nodes' cores and GPUs.

namespace cnnbench {

/// What a process finds when it starts.
struct Member {
  std::string host{};
  std::string cpus{};  ///< those that its launcher allows it
  int cores = 0;
  std::vector<std::string> gpus{};     ///< the names of those that it sees, if it trains on GPUs
  std::vector<std::string> bus_ids{};  ///< of those; empty where it is unknown
  ByName<std::string> work{};          ///< by flag, the values that all must have alike

  CNNBENCH_RECORD(host, cpus, cores, gpus, bus_ids, work)
};

struct Seat {
  int sharers = 1;                     ///< the ranks that are allowed the same CPUs
  int place = 0;                       ///< among those
  int gpu = 0;                         ///< by position among the visible ones
  std::vector<std::string> bus_ids{};  ///< of the sharers' GPUs

  CNNBENCH_RECORD(sharers, place, gpu, bus_ids)
};

/// By rank. Processes that a launcher has bound apart keep what they have, and those that have the
/// same cores or GPUs share them out. It throws if there are too few, or if their work differs.
std::vector<Seat> assign_seats(const std::vector<Member>& members, Device device,
                               std::int64_t granted_cores);

}  // namespace cnnbench
