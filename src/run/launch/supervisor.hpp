#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "base/child_process.hpp"
#include "schema/event.hpp"
#include "system/audit/findings.hpp"
#include "system/pci.hpp"

namespace cnnbench {

struct Watch {
  double timeout_seconds = 0;  ///< 0 for none
  double watchdog_seconds = INFINITY;
  bool spins = false;  ///< the worker keeps a core busy even while it waits
  double memory_limit = INFINITY;
  double auto_limit_seconds = 0;  ///< if not 0, the supervisor says when there are enough steps
  bool timed_throughout = false;  ///< for a command, which does not say when its timing starts
  std::vector<int> cpus{};        ///< that the worker should keep busy; none for no audit
  bool audits = true;             ///< false if the worker is not among the script's descendants
  std::vector<int> gpus{};        ///< the worker's, by position among the visible ones
  Vendor vendor = Vendor::kNvidia;
  bool meters_node = false;  ///< as one rank on each node does
  std::function<void(const Event&)> on_event = [](const Event&) {};
  std::function<void()> on_tick = [] {};
  std::function<bool()> cancelled = [] { return false; };
};

enum class Ending {
  kByItself,
  kTimeLimit,
  kNoProgress,
  kStopSignal,
  kCancelled,
  kMemoryLimit,
  kKernelOom
};

/// What the supervisor saw of a worker.
struct Observation {
  Ending ending = Ending::kByItself;
  ProcessExit exit{};
  std::vector<Event> events{};
  bool suspended = false;     ///< while it was being timed
  double silent_seconds = 0;  ///< since the last event
  double idle_seconds = 0;    ///< since it last used a CPU
  std::string last_words{};   ///< the most telling lines near the end of its log
  std::optional<audit::Report> audit{};
  std::vector<GpuUse> gpus{};
  std::vector<int> gpu_ids{};
  std::optional<NodePower> power{};
};

/// Runs a script to its end, or ends it. None of its processes is left afterwards.
Observation supervise(const fs::path& script, const fs::path& events, const fs::path& log,
                      const Watch& watch);

}  // namespace cnnbench
