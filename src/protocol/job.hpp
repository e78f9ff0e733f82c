#pragma once

#include <vector>

#include "base/json.hpp"
#include "graph/graph.hpp"
#include "plan/recipe.hpp"

namespace cnnbench {

enum class Task {
  kBenchmark,
  kVerify,     ///< one step, then the loss and the norm of each gradient
  kReference,  ///< the same on the reference backend
  kProfile,    ///< a benchmark that also reports every operation
  kPeak,       ///< the FMA peak of the job's cores
  kCeilings,   ///< that, and their memory bandwidth
};

template <>
struct EnumNames<Task> {
  static constexpr auto kWhat = "task";
  static constexpr std::array kNames{"benchmark", "verify", "reference",
                                     "profile",   "peak",   "ceilings"};
};

enum class Device { kCpu, kGpu };

template <>
struct EnumNames<Device> {
  static constexpr auto kWhat = "device";
  static constexpr std::array kNames{"cpu", "gpu"};
};

/// All that a worker is told.
struct Job {
  Task task = Task::kBenchmark;
  Device device = Device::kCpu;
  Recipe recipe{};
  int num_batches = 0;
  int num_warmup_batches = 0;
  std::vector<std::vector<int>> pools{};  ///< for each pool, the CPU of each thread
  Graph graph{};
};

/// Everything but the graph. A worker echoes this from the job as it understood it.
Json settings_to_json(const Job& job);

Json job_to_json(const Job& job);

/// Refuses a key that it does not know, since a newer driver may mean something by it.
Job job_from_json(const Json& json);

}  // namespace cnnbench
