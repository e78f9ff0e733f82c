#include "backend/reference/reference.hpp"

#include <map>

#include "backend/reference/state.hpp"
#include "base/units.hpp"

namespace cnnbench::reference {
namespace {

void run(State& state, const Operation& op) {
  static const std::map<Kind, void (*)(State&, const Operation&)> kFunctions{
      {Kind::kLinear, linear},
      {Kind::kLinearInputGradient, linear_input_gradient},
      {Kind::kLinearWeightGradient, linear_weight_gradient},
      {Kind::kNorm, norm},
      {Kind::kNormGradient, norm_gradient},
      {Kind::kSum, sum},
      {Kind::kGate, gate},
      {Kind::kMaxPool, max_pool},
      {Kind::kMaxPoolGradient, max_pool_gradient},
      {Kind::kAvgPool, avg_pool},
      {Kind::kAvgPoolGradient, avg_pool_gradient},
      {Kind::kConcat, concat},
      {Kind::kSlice, slice},
      {Kind::kDropout, dropout},
      {Kind::kCurve, curve},
      {Kind::kCurveGradient, curve_gradient},
      {Kind::kMultiply, multiply},
      {Kind::kMultiplyGradient, multiply_gradient},
      {Kind::kLayerScale, layer_scale},
      {Kind::kLayerScaleGradient, layer_scale_gradient},
      {Kind::kLayerNorm, layer_norm},
      {Kind::kLayerNormGradient, layer_norm_gradient},
      {Kind::kLoss, loss},
      {Kind::kUpdate, update}};
  kFunctions.at(op.kind)(state, op);
}

/// Gives every buffer a vector of its own, so that it relies on no memory plan.
class ReferenceSession final : public Session {
 public:
  explicit ReferenceSession(Plan plan) : state_{std::move(plan)} {
    state_.buffers.resize(state_.plan.buffers.size());
    state_.parameters.resize(state_.plan.parameters.size());
    state_.gradients.resize(state_.plan.parameters.size());
    state_.optimizer_state.resize(state_.plan.parameters.size());
    for (const Operation& op : state_.plan.operations) {
      for (const int buffer : op.reads()) last_reader_[buffer] = &op;
    }
  }

  const Plan& plan() const override { return state_.plan; }

  void write_batch(const Batch& batch) override {
    state_.buffers[plan().images].assign(batch.images.begin(), batch.images.end());
    state_.labels = batch.labels;
  }

  void write_parameter(int id, std::span<const float> values) override {
    state_.parameters.at(id).assign(values.begin(), values.end());
  }

  double step() override {
    for (const Operation& op : plan().operations) {
      for (const int buffer : op.writes()) state_.buffers[buffer] = Values(plan().elements(buffer));
      run(state_, op);
      for (const int buffer : op.reads()) {
        if (last_reader_[buffer] == &op && !plan().persists(buffer)) {
          state_.buffers[buffer] = Values();
        }
      }
    }
    ++state_.steps_done;
    return state_.loss;
  }

  Values read_parameter(int id) override { return state_.parameters.at(id); }
  Values read_gradient(int id) override { return state_.gradients.at(id); }
  Values read_buffer(int buffer) override { return state_.buffers.at(buffer); }

 private:
  State state_;
  std::map<int, const Operation*> last_reader_;
};

}  // namespace

std::unique_ptr<Session> make_session(const Graph& graph, const Recipe& recipe, bool inspect,
                                      double memory_limit) {
  Plan plan = make_plan(graph, recipe,
                        {.element_bytes = sizeof(double), .fuse = false, .inspect = inspect});
  constexpr double kWithoutReuseInPlace = 1.5;
  const double copies = 3 + state_count(recipe.optimizer);
  const double needed = kWithoutReuseInPlace * static_cast<double>(plan.arena_bytes) +
                        copies * sizeof(double) * static_cast<double>(count_trainable(graph));
  if (needed > memory_limit) {
    throw OutOfMemoryError("the reference backend needs about {}, and {} is available",
                           format_bytes(needed), format_bytes(memory_limit));
  }
  return std::make_unique<ReferenceSession>(std::move(plan));
}

}  // namespace cnnbench::reference
