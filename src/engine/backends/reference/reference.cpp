#include "engine/backends/reference/reference.hpp"

#include "base/units.hpp"

namespace cnnbench::reference {
namespace {

void on_all_threads(std::int64_t count, const std::function<void(std::int64_t)>& body) {
#pragma omp parallel for
  for (std::int64_t i = 0; i < count; ++i) body(i);
}

}  // namespace

ReferenceSession::ReferenceSession(Plan plan)
    : state_{std::move(plan), on_all_threads}, watched_(watched_nodes(state_.plan)) {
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
    const auto run = call.is_gradient() ? call.op->gradient : call.op->forward;
    if (run == nullptr) throw UnavailableError("the reference backend has no {}", call.kind());
    run(state_, call);
    if (watcher_) show(call.output);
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
    if (plan().graph.nodes[node].is("relu6")) state_.clipped[node] = state_.buffers[buffer];
  }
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
