#pragma once

#include <map>
#include <set>

#include "schema/probe.hpp"
#include "schema/record.hpp"

// The parts of a run that only some cells have. Members with a column's name are explained in
// columns.def.
namespace cnnbench {

// The units of a rate.
constexpr auto kImagesPerSecond = "images/s";
constexpr auto kTokensPerSecond = "tokens/s";
constexpr auto kSamplesPerSecond = "samples/s";  ///< for inputs that are neither

/// What a model's rate counts, and its sizes. Only its worker knows them of the user's own model.
struct ModelAccount {
  std::string unit = kImagesPerSecond;
  std::int64_t per_sample = 1;  ///< the tokens in a sample, or 1
  std::optional<std::int64_t> parameters{};
  Nullable<double> flops_per_sample{};  ///< of a whole step
  std::string source_hash{};
  std::optional<std::int64_t> image_size{};
  std::optional<std::int64_t> num_classes{};
  std::optional<std::int64_t> sequence_length{};

  CNNBENCH_RECORD(unit, per_sample, parameters, flops_per_sample, source_hash, image_size,
                  num_classes, sequence_length)
};

/// One pass over the validation split.
struct Evaluation {
  std::int64_t steps = 0;  ///< before it, counting the warm-up
  double seconds = 0;      ///< of those steps
  double accuracy = 0;

  CNNBENCH_RECORD(steps, seconds, accuracy)
};

/// How several ranks shared their gradients.
struct Communication {
  std::optional<double> wait_seconds{};  ///< in a step
  std::optional<std::int64_t> bytes_per_step{};
  std::string weights_checksum{};
  std::optional<int> slowest_rank{};
  std::optional<std::string> slowest_host{};
  std::optional<double> least_wait_seconds{};  ///< that of the slowest rank
  std::optional<double> usual_wait_seconds{};  ///< the ranks' median, or of two the longer

  CNNBENCH_RECORD(wait_seconds, bytes_per_step, weights_checksum, slowest_rank, slowest_host,
                  least_wait_seconds, usual_wait_seconds)
};

/// How a batch was laid over NUMA nodes.
struct NumaAccount {
  int numa_nodes = 1;
  int numa_parts = 1;
  std::optional<std::string> numa_reason{};

  CNNBENCH_RECORD(numa_nodes, numa_parts, numa_reason)
};

/// How images came from disk.
struct InputAccount {
  std::string format{};
  std::int64_t files = 0;
  std::int64_t readers = 0;
  std::int64_t reader_cores = 0;
  double storage_images_per_second = 0;
  double storage_mb_per_second = 0;
  double decoding_images_per_second = 0;
  ByName<std::string> skipped{};  ///< corrupt images, with what is wrong with each
  std::optional<double> trainer_images_per_second{};
  std::optional<double> input_wait_share{};
  std::optional<std::int64_t> input_bytes_per_step{};
  std::optional<double> page_cache_share{};
  std::optional<std::int64_t> reader_cores_needed{};
  std::optional<std::string> layout{};   ///< in words
  std::optional<std::int64_t> images{};  ///< this and the next are absent if they were not counted
  std::optional<std::int64_t> classes{};
  IfAny<std::map<std::string, std::string>>
      left_out{};                                 ///< sound files that cannot serve, with why
  std::optional<std::int64_t> more_left_out{};    ///< than `left_out` names
  IfAny<std::vector<std::string>> passed_over{};  ///< archives that are no part of the data

  CNNBENCH_RECORD(format, files, readers, reader_cores, storage_images_per_second,
                  storage_mb_per_second, decoding_images_per_second, skipped,
                  trainer_images_per_second, input_wait_share, input_bytes_per_step,
                  page_cache_share, reader_cores_needed, layout, images, classes, left_out,
                  more_left_out, passed_over)
};

/// The cores or the GPUs of a cell at one moment.
struct Sensors {
  std::optional<double> mhz{};
  std::optional<double> celsius{};
  std::optional<double> watts{};
  IfAny<std::set<std::string>> throttled{};
};

/// The end of one group of a burn-in's steps.
struct BurnInSample : Sensors {
  double seconds = 0;
  std::optional<double> images_per_second{};
  std::optional<double> rate{};  ///< in its place, for any other unit

  double speed() const { return rate.value_or(images_per_second.value_or(0)); }

  CNNBENCH_RECORD(seconds, images_per_second, rate, mhz, celsius, watts, throttled)
};

struct BurnIn {
  std::optional<std::int64_t> steps_in_group{};
  IfAny<std::vector<BurnInSample>> timeline{};
  std::optional<std::int64_t> replayed_steps{};
  std::optional<double> highest_celsius{};
  std::optional<double> throttled_at_seconds{};
  std::optional<double> initial_images_per_second{};
  std::optional<double> sustained_images_per_second{};
  std::optional<double> slowdown_at_seconds{};
  std::optional<double> initial_rate{};
  std::optional<double> sustained_rate{};

  CNNBENCH_RECORD(steps_in_group, timeline, replayed_steps, highest_celsius, throttled_at_seconds,
                  initial_images_per_second, sustained_images_per_second, slowdown_at_seconds,
                  initial_rate, sustained_rate)
};

/// A GPU as a worker lists it among its engine's facts.
struct GpuCard {
  std::optional<std::string> uuid{};
  std::optional<double> host_to_device_gb_per_second{};
  std::optional<double> all_reduce_gb_per_second{};

  CNNBENCH_RECORD(uuid, host_to_device_gb_per_second, all_reduce_gb_per_second)
};

/// A GPU's links, and its sensors while it was timed.
struct GpuUse {
  std::string uuid{};  ///< or for AMD and Intel its place on the bus
  std::optional<std::string> bus_id{};
  std::optional<std::string> driver{};
  std::optional<int> pcie_generation{};
  std::optional<int> pcie_width{};
  std::optional<int> pcie_max_generation{};
  std::optional<int> pcie_max_width{};
  std::optional<double> power_limit_watts{};
  std::optional<int> nvlinks{};
  std::optional<double> highest_celsius{};
  std::optional<double> used_memory_mb{};
  int samples = 0;
  std::optional<double> watts{};  ///< this and the next three are means
  std::optional<double> utilisation{};
  std::optional<double> core_mhz{};
  std::optional<double> memory_mhz{};
  std::map<std::string, double> throttled{};  ///< the share of the samples, by reason

  CNNBENCH_RECORD(uuid, bus_id, driver, pcie_generation, pcie_width, pcie_max_generation,
                  pcie_max_width, power_limit_watts, nvlinks, highest_celsius, used_memory_mb,
                  samples, watts, utilisation, core_mhz, memory_mhz, throttled)
};

/// The mean power of nodes while a cell was timed, from other meters than the GPUs' own.
struct NodePower {
  double watts = 0;
  std::string source{};
  bool whole_node = false;  ///< with its GPUs; else it covers the processors
  bool with_memory = false;

  CNNBENCH_RECORD(watts, source, whole_node, with_memory)
};

/// One reason why a job does not use its cores.
struct Finding {
  std::string code;
  std::string evidence;
  std::string fix;
  double cores_lost = 0;

  CNNBENCH_RECORD(code, evidence, fix, cores_lost)
};

/// The headlines of an audit. Figures in cores are means over its time.
struct AuditSummary {
  double seconds = 0;
  int cores_granted = 0;
  int cores_allowed = 0;  ///< by the masks of the processes that did the work
  double cores_busy = 0;
  double cores_queued = 0;   ///< runnable threads that were not running
  double cores_foreign = 0;  ///< used by others on the allowed CPUs
  double cores_stolen = 0;   ///< by the hypervisor
  Nullable<double> gpu_utilisation{};
  std::map<int, double> load_by_cpu{};
  std::vector<Finding> findings{};  ///< by cores lost

  CNNBENCH_RECORD(seconds, cores_granted, cores_allowed, cores_busy, cores_queued, cores_foreign,
                  cores_stolen, gpu_utilisation, load_by_cpu, findings)
};

}  // namespace cnnbench
