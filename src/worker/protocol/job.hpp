#pragma once

#include <vector>

#include "base/json.hpp"
#include "engine/graph/graph.hpp"
#include "schema/cell.hpp"
#include "schema/record.hpp"

namespace cnnbench {

enum class Task {
  kBenchmark,
  kVerify,     ///< one step, then the loss and the norm of each gradient
  kReference,  ///< the same on the reference backend
  kPreflight,  ///< shows that the toolchain works, and says what it is
  kProfile,    ///< a benchmark that also reports every operation
  kPeak,       ///< the FMA peak of the job's cores
  kCeilings,   ///< that, and their memory bandwidth
  kTrace,      ///< as `kVerify`, for `num_batches` steps, each of which leaves its tensors
  kCheck,      ///< holds the traces below the job's parent folder to the reference backend
};

inline Names names_of(Task) {
  return {"task",
          {"benchmark", "verify", "reference", "probe", "profile", "peak", "ceilings", "trace",
           "check"}};
}

/// All that a worker is told.
struct Job {
  Task task = Task::kBenchmark;
  Device device = Device::kCpu;
  Recipe recipe{};
  int num_batches = 0;
  int num_warmup_batches = 0;
  std::vector<std::vector<int>> pools{};  ///< for each pool, the CPU of each thread
  bool pinned = true;                     ///< else threads are as the toolchain set them
  std::vector<int> gpus{};                ///< of this node, by position among the visible ones
  bool hybrid = false;                    ///< the spare cores train beside them
  double patience_seconds = 300;          ///< with other GPUs, before a collective counts as stuck
  bool compile = false;
  VariableUpdate variable_update = VariableUpdate::kReplicated;
  double duration_seconds = 0;  ///< of a burn-in, whose steps are automatic
  std::string data{};           ///< a path; empty for synthetic images
  std::vector<int>
      reader_cpus{};  ///< one for each reader; each device of the process gets a run of them
  // These are sent only if they are set, since the first release's workers would refuse them.
  double target_accuracy = 0;  ///< to train for, in place of `num_batches`
  int target_epochs = 0;       ///< at most
  std::string user_model{};    ///< in place of the graph, with the next three as its sizes
  int image_size = 0;
  int num_classes = 0;
  int sequence_length = 0;
  /// If the batch is split over NUMA nodes, the CPUs of the one pool that are on each.
  std::vector<std::vector<int>> numa_parts{};
  std::string probe{};  ///< in place of the graph, with the next two
  int probe_mb = 0;
  bool to_host = false;
  Graph graph{};

  CNNBENCH_RECORD(task, device, num_batches, num_warmup_batches, pools, pinned, gpus, hybrid,
                  patience_seconds, compile, variable_update, duration_seconds, data, reader_cpus)

  bool has_graph() const { return user_model.empty() && probe.empty(); }
  /// The ranks of such a probe are meant to wait for each other.
  bool probes_fabric() const { return !probe.empty() && recipe.ranks > 1; }
  /// `probe_mb` in bytes, if it is given.
  std::int64_t probe_bytes(std::int64_t standard_mb) const {
    return (probe_mb > 0 ? probe_mb : standard_mb) << 20U;
  }
  std::vector<int> cpus() const;
  /// All of the node's, or for one rank of several its one.
  std::vector<int> own_gpus() const;

  /// The ranks or GPUs that each train a batch, on all nodes.
  int devices() const;
  /// Whether the task ends in a loss and gradients, and times nothing.
  bool gives_gradients() const;
  /// How long the steps take that a burn-in reports as one.
  double group_seconds() const;
};

/// Everything but the graph. A worker echoes this from the job as it understood it.
Json settings_to_json(const Job& job);

Json job_to_json(const Job& job);

/// Refuses a key that it does not know, since a newer driver may mean something by it.
Job job_from_json(const Json& json);

}  // namespace cnnbench
