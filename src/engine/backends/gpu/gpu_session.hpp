#pragma once

#include <optional>

#include "engine/backends/gpu/batch_uploader.hpp"
#include "engine/backends/gpu/exchange.hpp"
#include "engine/backends/gpu/host_trainer.hpp"
#include "engine/backends/gpu/rules.hpp"
#include "engine/backends/gpu/tuner.hpp"
#include "engine/backends/session.hpp"

namespace cnnbench::gpu {

struct Options {
  bool inspect = false;
  GpuCommunicator* ranks = nullptr;
  bool shards_update = false;
  int host_images = 0;      ///< that join the batch of all ranks
  bool repeatable = false;  ///< so every algorithm must give the same bits each time
  Choices choices{};        ///< work that is not in here is timed
  /// The most workspace for a chunk of a language model's logits, or for attention in tiles.
  std::int64_t tile_bytes = 256 << 20;
  Rules rules = rules_from_environment();
};

/// Runs a plan on the calling thread's GPU. A step is one captured graph, in which weight gradients
/// run beside the rest of the backward pass.
class GpuSession final : public Session {
 public:
  GpuSession(const Graph& graph, const Recipe& recipe, Options options);
  ~GpuSession() override;

  const Plan& plan() const override { return plan_; }
  void write_batch(const Batch& batch) override;
  void write_parameter(int id, std::span<const float> values) override;
  double step() override {
    return step_while([] {});
  }
  /// Weights whose update is sharded are given in the working type, until `gather`.
  std::vector<double> read_parameter(int id) override;
  std::vector<double> read_gradient(int id) override;
  std::vector<double> read_buffer(int buffer) override;
  std::vector<int> read_labels() override;
  void watch(Watcher watcher) override;
  void gather() override;

  /// The host does `meanwhile` while the GPU works.
  double step_while(const std::function<void()>& meanwhile);
  /// Uploads the batch of the next step, and may be called during one.
  void stage(const BatchView& batch);

  /// Keeps the parameters, the optimizer and the dropout masks on the host.
  void save_state();
  void restore_state();

  /// Before the first step. Every rank adds the host's gradients, and rank 0 sends it the weights.
  void add_host_trainer(HostTrainer host);
  /// Captures the step, which else the first one does. All ranks must call it at once.
  void capture();

  /// Of the last step, on the device's clock.
  double step_seconds() const { return end_.seconds_since(start_); }
  double wait_seconds() const;
  /// Steps in which fp16 overflowed, so that the loss scale fell and nothing was updated.
  std::int64_t skipped_steps() const { return last_state().steps - last_state().updates; }

  /// Runs more steps on one stream and without the other ranks, and gives each operation's mean.
  std::vector<double> time_operations(int steps);

  bool parameters_are_finite();
  std::uint64_t parameters_checksum();

  const Choices& choices() const { return options_.choices; }
  const std::vector<std::string>& wrong_algorithms() const { return wrong_algorithms_; }
  const RuleOutcomes& rule_outcomes() const { return rule_outcomes_; }
  const std::string& implementation(int operation) const { return actions_.at(operation).name; }
  double planned_bytes() const;
  const Exchange* exchange() const { return exchange_ ? &*exchange_ : nullptr; }

 private:
  Plan choose_plan(const Graph& graph, const Recipe& recipe);
  void make_actions();
  void enqueue_passes();
  void enqueue_copy(int buffer);
  void enqueue_update();
  const Queue& queue_of(const Call& call) const;
  const Stream& stream() const { return main_.stream(); }
  const StepState& last_state() const { return *static_cast<StepState*>(last_state_.get()); }
  void wait_for(const Timestamp& moment);
  void wait_for_step();

  Options options_;
  RuleOutcomes rule_outcomes_;
  std::vector<std::string> wrong_algorithms_;
  Plan plan_;
  Queue main_;
  Queue background_;
  Storage storage_;
  PinnedMemory last_state_ = pin(sizeof(StepState));
  std::optional<Exchange> exchange_;
  std::optional<HostTrainerLink> host_;
  std::optional<BatchUploader> uploader_;
  std::vector<std::vector<std::byte>> saved_;
  Watcher watcher_;
  std::map<int, Memory> copies_;  ///< of the watched buffers, which the step goes on to reuse
  bool gathered_ = false;
  double longest_step_ = 0;
  std::vector<Action> actions_;
  std::map<int, Action> skipped_outputs_;  ///< see `FusedNorms`
  Timestamp start_, computed_, summed_, end_;
  std::vector<CapturedGraph> graphs_;  ///< two, if the host's gradients come between
};

}  // namespace cnnbench::gpu
