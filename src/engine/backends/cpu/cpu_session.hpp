#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "engine/backends/cpu/exchange.hpp"
#include "engine/backends/cpu/selection.hpp"
#include "engine/backends/cpu/team.hpp"
#include "engine/backends/session.hpp"

namespace cnnbench::cpu {

struct Options {
  std::vector<std::vector<int>> pools;  ///< for each pool, the CPU of each thread
  double memory_limit = std::numeric_limits<double>::infinity();
  bool inspect = false;
  Forced forced{};
  Communicator* ranks = nullptr;
  bool shards_update = false;
  bool updates = true;          ///< else another device does, through the flat arrays
  bool keeps_gradients = true;  ///< for `read_gradient`, at the cost of writing all to memory
};

/// When and where an operation ran in the last step.
struct Timing {
  double start = 0;
  double seconds = 0;
  int team = 0;                             ///< 0 is all cores; pools count from 1
  std::optional<double> barrier_seconds{};  ///< the mean of its threads; a library does not tell
};

/// Runs a plan with oneDNN and our own kernels.
class CpuSession final : public Session {
 public:
  /// Throws `OutOfMemoryError`, before it touches any large memory, if the step needs more than
  /// the limit.
  CpuSession(const Graph& graph, const Recipe& recipe, const Options& options);

  const Plan& plan() const override { return plan_; }
  void write_batch(const Batch& batch) override { load({batch.images, batch.labels}); }
  void write_parameter(int id, std::span<const float> values) override;
  double step() override;
  std::vector<double> read_parameter(int id) override;
  std::vector<double> read_gradient(int id) override;
  std::vector<double> read_buffer(int buffer) override;
  std::vector<int> read_labels() override { return storage_->labels; }
  void watch(Watcher watcher) override;
  void gather() override;

  void load(const BatchView& batch);
  /// Returns what brings back the present parameters, optimizer and dropout masks.
  std::function<void()> save_state();

  /// A ReLU inside oneDNN can turn NaN into zero, so a finite loss does not prove this.
  bool parameters_are_finite();
  std::uint64_t parameters_checksum() const;
  /// Null unless gradients are shared with other ranks.
  const Exchange* exchange() const { return exchange_.get(); }

  /// All that trains, in the kernels' order.
  std::span<float> flat_parameters() const { return storage_->all_trainable(); }
  std::span<float> flat_gradients() const {
    return {storage_->all_gradients(), flat_parameters().size()};
  }
  /// For each value of a parameter, in the graph's order, its position in those.
  std::vector<int> flat_positions(int id);

  /// The CPUs that each thread may use: first the team of all cores, then each pool's.
  std::vector<std::vector<int>> read_affinity();

  void on_every_thread(const std::function<void()>& call);

  int block() const { return selection_.block(); }
  double planned_bytes() const { return planned_bytes_; }
  const Kernel& kernel(int operation) const { return *kernels_.at(operation); }
  const std::vector<Timing>& timings() const { return timings_; }

 private:
  template <class Job>
  void for_each_lane(const Stage& stage, Job job);
  void make_kernels();
  void join(Communicator& ranks, bool shards_update);
  void run_operation(int id, int team);
  void show(int buffer) const;
  std::vector<double> read_like(int id, float* stored);
  void check_memory(std::int64_t bytes);

  Plan plan_;
  double memory_limit_;
  double planned_bytes_ = 0;
  Selection selection_;
  std::unique_ptr<Storage> storage_;
  std::vector<KernelPointer> kernels_;
  std::vector<bool> calls_library_;
  std::vector<std::unique_ptr<Arena>> workspaces_;  ///< one for each team
  std::vector<Timing> timings_;
  Watcher watcher_;
  std::multimap<int, int> watched_;
  std::unique_ptr<Exchange> exchange_;
  std::vector<std::int64_t> final_gradients_;  ///< after each operation, from the arena's start
  std::vector<std::unique_ptr<Team>> teams_;
};

}  // namespace cnnbench::cpu
