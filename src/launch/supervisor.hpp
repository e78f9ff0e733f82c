#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/json.hpp"
#include "base/process.hpp"

namespace cnnbench {

struct Watch {
  double timeout_seconds = 0;  ///< 0 for none
  double watchdog_seconds = 0;
  std::function<void(const Json&)> on_event = [](const Json&) {};
  std::function<void()> on_tick = [] {};
};

enum class Ending { kByItself, kTimeLimit, kNoProgress, kStopSignal };

/// What the supervisor saw of a worker.
struct Observation {
  Ending ending = Ending::kByItself;
  ProcessExit exit{};
  std::vector<Json> events{};
  double silent_seconds = 0;  ///< since the last event
  std::string last_output{};  ///< the last line of its log
};

/// Runs a script to its end, or ends it. No process of its group is left afterwards.
Observation supervise(const fs::path& script, const fs::path& events, const fs::path& log,
                      const Watch& watch);

}  // namespace cnnbench
