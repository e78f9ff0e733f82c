#pragma once

#include <memory>

#include "engine/backends/session.hpp"
#include "engine/ops/common/state.hpp"

namespace cnnbench::reference {

/// Float64 loops over an unfused plan: the yardstick for every other backend. It ignores the
/// recipe's precision and kernels, and gives every buffer a vector of its own, so that it relies on
/// no memory plan.
class ReferenceSession final : public Session {
 public:
  explicit ReferenceSession(Plan plan);

  const Plan& plan() const override { return state_.plan; }
  void write_batch(const Batch& batch) override;
  void write_parameter(int id, std::span<const float> values) override;
  double step() override;
  Values read_parameter(int id) override { return state_.parameters.at(id); }
  Values read_gradient(int id) override { return state_.gradients.at(id); }
  Values read_buffer(int buffer) override { return state_.buffers.at(buffer); }
  std::vector<int> read_labels() override { return state_.labels; }

  /// The step goes on with whatever the watcher leaves in the values. Given another backend's, it
  /// takes the same side at every ReLU and maximum, so the two differ by rounding alone.
  void watch(Watcher watcher) override { watcher_ = std::move(watcher); }

  /// The norm that a gradient would have if its terms had random signs. Rounding errors grow with
  /// this, even where the terms cancel, as they do for a shift before a batch norm.
  double size_of_terms(int id) const { return state_.term_sizes.at(id); }

 private:
  void show(int buffer);

  State state_;
  std::map<int, const Call*> last_reader_;
  Watcher watcher_;
  std::multimap<int, int> watched_;
};

/// Throws `OutOfMemoryError` if it needs over `memory_limit`.
std::unique_ptr<ReferenceSession> make_session(const Graph& graph, const Recipe& recipe,
                                               bool inspect, double memory_limit);

}  // namespace cnnbench::reference
