#include "engine/backends/reference/reference.hpp"

#include <cmath>
#include <map>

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
      {Kind::kReluGradient, gate},
      {Kind::kMaxPool, max_pool},
      {Kind::kMaxPoolGradient, max_pool_gradient},
      {Kind::kAvgPool, avg_pool},
      {Kind::kAvgPoolGradient, avg_pool_gradient},
      {Kind::kConcat, concat},
      {Kind::kSlice, slice},
      {Kind::kDropout, dropout},
      {Kind::kActivation, activation},
      {Kind::kActivationGradient, activation_gradient},
      {Kind::kMultiply, multiply},
      {Kind::kMultiplyGradient, multiply_gradient},
      {Kind::kLayerScale, layer_scale},
      {Kind::kLayerScaleGradient, layer_scale_gradient},
      {Kind::kLayerNorm, layer_norm},
      {Kind::kLayerNormGradient, layer_norm_gradient},
      {Kind::kLoss, loss},
      {Kind::kUpdate, update}};
  if (!kFunctions.contains(op.kind))
    throw Error("the reference backend has no {}", name_of(op.kind));
  kFunctions.at(op.kind)(state, op);
}

}  // namespace

double norm_of(const Values& values) {
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (std::size_t i = 0; i < values.size(); ++i) squares += values[i] * values[i];
  return std::sqrt(squares);
}

ReferenceSession::ReferenceSession(Plan plan)
    : state_{std::move(plan)},
      watched_(watched_nodes(state_.plan)),
      term_sizes_(state_.plan.parameters.size()) {
  state_.buffers.resize(state_.plan.buffers.size());
  state_.parameters.resize(state_.plan.parameters.size());
  state_.gradients.resize(state_.plan.parameters.size());
  state_.optimizer_state.resize(state_.plan.parameters.size());
  for (const Operation& op : state_.plan.operations) {
    for (const int buffer : op.reads()) last_reader_[buffer] = &op;
  }
}

void ReferenceSession::write_batch(const Batch& batch) {
  state_.buffers[plan().images].assign(batch.images.begin(), batch.images.end());
  state_.labels = batch.labels;
}

void ReferenceSession::write_parameter(int id, std::span<const float> values) {
  state_.parameters.at(id).assign(values.begin(), values.end());
}

double ReferenceSession::step() {
  if (watcher_) show(plan().images);
  for (const Operation& op : plan().operations) {
    for (const int buffer : op.writes()) state_.buffers[buffer] = Values(plan().elements(buffer));
    run(state_, op);
    if (watcher_) show(op.output);
    measure_terms(op);
    for (const int buffer : op.reads()) {
      if (last_reader_[buffer] == &op && !plan().persists(buffer))
        state_.buffers[buffer] = Values();
    }
  }
  ++state_.steps_done;
  return state_.loss;
}

void ReferenceSession::show(int buffer) {
  for (auto [entry, end] = watched_.equal_range(buffer); entry != end; ++entry) {
    const int node = entry->second;
    watcher_(node, state_.buffers[buffer]);
    if (plan().graph.nodes[node].op == Op::kRelu6) state_.clipped[node] = state_.buffers[buffer];
  }
}

void ReferenceSession::measure_terms(const Operation& op) {
  const auto set = [&](Role role, double factor) {
    const int id = plan().parameter(op.node, role);
    if (id < 0) return;
    term_sizes_[id] = 0;
    for (const int input : op.inputs)
      term_sizes_[id] = std::hypot(term_sizes_[id], factor * norm_of(state_.buffers[input]));
  };
  const auto usual_input = [&] {
    const Values& x = state_.buffers[op.saved_input];
    return norm_of(x) / std::sqrt(x.size());
  };
  if (op.kind == Kind::kLinearWeightGradient)
    set(Role::kWeights, usual_input() * std::sqrt(plan().graph.fan_in(state_.node(op))));
  if (op.kind == Kind::kLayerScaleGradient) set(Role::kScale, usual_input());
  const bool normalises = op.kind == Kind::kNormGradient || op.kind == Kind::kLayerNormGradient;
  if (normalises) set(Role::kScale, 1);
  if (normalises || op.kind == Kind::kReluGradient) set(Role::kBias, 1);
}

std::unique_ptr<ReferenceSession> make_session(const Graph& graph, const Recipe& recipe,
                                               bool inspect, double memory_limit) {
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
