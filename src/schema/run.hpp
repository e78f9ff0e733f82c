#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "schema/status.hpp"

namespace cnnbench {

/// What came of one worker process.
struct Run {
  Status status = Status::kIncomplete;
  std::string reason{};
  std::vector<std::string> warnings{};
  std::vector<double> step_seconds{};  ///< of the timed steps
  std::vector<double> losses{};
  std::vector<double> gradient_norms{};  ///< of a verification
  double wall_seconds = 0;
  double peak_memory_bytes = 0;
  double idle_seconds = 0;  ///< before its end
  double cores_busy = 0;
  std::optional<double> barrier_share{};  ///< of that busy time
  double reported_rate = 0;               ///< by a command, which gives no steps
  Json engine = Json::object();           ///< the worker's account of itself
  Json host = Json::object();
  Json seconds_by_kind = Json::object();
  Json communication{};
  Json audit{};
  Json input{};  ///< if the images came from disk
  Json burn_in{};
  Json gpus = Json::array();  ///< their links and sensors, while timed
  Json measured{};            ///< by a task that profiles, or measures the machine
  std::string started{};
};

Json run_to_json(const Run& run);
Run run_from_json(const Json& json);

}  // namespace cnnbench
