#include "engine/backends/reference/reference.hpp"

#include <cmath>
#include <map>

#include "base/units.hpp"

namespace cnnbench::reference {
namespace {

void run(State& state, const Call& call) {
  static const std::map<Kind, void (*)(State&, const Call&)> kFunctions{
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
  if (!kFunctions.contains(call.kind))
    throw Error("the reference backend has no {}", name_of(call.kind));
  kFunctions.at(call.kind)(state, call);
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
  for (const Call& call : state_.plan.calls) {
    for (const int buffer : call.reads()) last_reader_[buffer] = &call;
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
  for (const Call& call : plan().calls) {
    for (const int buffer : call.writes()) state_.buffers[buffer] = Values(plan().elements(buffer));
    run(state_, call);
    if (watcher_) show(call.output);
    measure_terms(call);
    for (const int buffer : call.reads()) {
      if (last_reader_[buffer] == &call && !plan().persists(buffer))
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

void ReferenceSession::measure_terms(const Call& call) {
  const auto set = [&](Role role, double factor) {
    const int id = plan().parameter(call.node, role);
    if (id < 0) return;
    term_sizes_[id] = 0;
    for (const int input : call.inputs)
      term_sizes_[id] = std::hypot(term_sizes_[id], factor * norm_of(state_.buffers[input]));
  };
  const auto usual_input = [&] {
    const Values& x = state_.buffers[call.saved_input];
    return norm_of(x) / std::sqrt(x.size());
  };
  if (call.kind == Kind::kLinearWeightGradient)
    set(Role::kWeights, usual_input() * std::sqrt(plan().graph.fan_in(state_.node(call))));
  if (call.kind == Kind::kLayerScaleGradient) set(Role::kScale, usual_input());
  const bool normalises = call.kind == Kind::kNormGradient || call.kind == Kind::kLayerNormGradient;
  if (normalises) set(Role::kScale, 1);
  if (normalises || call.kind == Kind::kReluGradient) set(Role::kBias, 1);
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
