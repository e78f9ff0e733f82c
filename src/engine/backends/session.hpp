#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "engine/data/synthetic.hpp"
#include "engine/plan/plan.hpp"

namespace cnnbench {

/// Is given a node's output for the whole batch.
using Watcher = std::function<void(int node, std::vector<double>& values)>;

/// By buffer, the nodes at which rounding can send a step another way: every activation, the input
/// of every max pool, and the logits. A transformer has the outputs of its attention and the
/// inputs of its norms in place of its GELUs and logits. No plan fuses these away.
std::multimap<int, int> watched_nodes(const Plan& plan);

/// A plan with its memory and kernels on one backend. Values cross this interface in the graph's
/// order (image, height, width, channel; weights as in `Role`), whatever the backend keeps.
class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  virtual const Plan& plan() const = 0;

  virtual void write_batch(const Batch& batch) = 0;
  virtual void write_parameter(int id, std::span<const float> values) = 0;

  /// Runs one step to its end, and returns the loss before the update, without weight decay.
  virtual double step() = 0;

  virtual std::vector<double> read_parameter(int id) = 0;
  virtual std::vector<double> read_gradient(int id) = 0;

  /// Only for a buffer that the plan says persists.
  virtual std::vector<double> read_buffer(int buffer) = 0;
  /// Of the batch of the last step.
  virtual std::vector<int> read_labels() = 0;

  /// Later steps show the watcher each of the `watched_nodes`, perhaps from several threads. They
  /// keep their kernels and their memory plan.
  virtual void watch(Watcher watcher) = 0;

  /// Where ranks share the update out, this brings the whole of the last step's gradients and
  /// weights to each. All ranks must call it at once.
  virtual void gather() {}

  /// Writes the synthetic batch and the initial parameters of the recipe's seed.
  void initialise();
};

}  // namespace cnnbench
