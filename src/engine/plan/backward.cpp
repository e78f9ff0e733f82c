#include <algorithm>
#include <map>
#include <set>

#include "engine/plan/passes.hpp"

namespace cnnbench {
namespace {

class Differentiator {
 public:
  explicit Differentiator(Plan& plan) : plan_(plan), forward_(plan.calls) {}

  void run() {
    std::for_each(forward_.rbegin(), forward_.rend(), [&](const Call& call) { reverse(call); });
    if (plan_.options.inspect) plan_.image_gradient = summed(plan_.images);
    plan_.calls.push_back({.kind = Kind::kUpdate});
  }

 private:
  void reverse(const Call& call) {
    switch (call.kind) {
      case Kind::kUnfold:
        return;
      case Kind::kLoss:
        return contribute(call.inputs[0], call.output);
      case Kind::kLinear:
        return reverse_linear(call);
      case Kind::kNorm:
        return reverse_norm(call);
      case Kind::kSum:
        return reverse_sum(call);
      case Kind::kMaxPool:
        return reverse_max_pool(call);
      case Kind::kAvgPool:
        return pass_back(call.inputs[0], like(call, Kind::kAvgPoolGradient, summed(call.output)));
      case Kind::kDropout:
        return pass_back(call.inputs[0], like(call, Kind::kDropout, summed(call.output)));
      case Kind::kActivation:
        return reverse_from_input(call, Kind::kActivationGradient);
      case Kind::kMultiply:
        return reverse_from_input(call, Kind::kMultiplyGradient);
      case Kind::kLayerScale:
        return reverse_from_input(call, Kind::kLayerScaleGradient);
      case Kind::kLayerNorm:
        return reverse_from_input(call, Kind::kLayerNormGradient);
      case Kind::kConcat:
        return reverse_concat(call);
      default:
        throw Error("{} has no gradient", name_of(call.kind));
    }
  }

  void reverse_linear(const Call& call) {
    const bool needs_gate = call.relu || plan_.graph.nodes[call.node].bias;
    const int gradient = needs_gate && !gated_.contains(call.output)
                             ? gate(call.node, call.output, call.relu)
                             : summed(call.output);
    Call weights = like(call, Kind::kLinearWeightGradient, gradient);
    weights.saved_input = call.inputs[0];
    plan_.calls.push_back(weights);
    pass_back(call.inputs[0], like(call, Kind::kLinearInputGradient, gradient));
  }

  void reverse_norm(const Call& call) {
    Call back{
        .kind = Kind::kNormGradient,
        .node = call.node,
        .inputs = plan_.options.rich_norms ? terms_[call.output] : std::vector{summed(call.output)},
        .output = buffer_like(call.output),
        .saved_input = call.inputs[0],
        .relu = call.relu,
        .activation = call.activation};
    if (call.inputs.size() > 1) {
      // Without a residual the ReLU's mask follows from the input, which is read anyway.
      if (call.relu) back.saved_output = call.output;
      back.side = buffer_like(call.output);
      contribute(call.inputs[1], back.side);
    }
    contribute(call.inputs[0], back.output);
    plan_.calls.push_back(back);
  }

  void reverse_from_input(const Call& call, Kind kind) {
    Call back = like(call, kind, summed(call.output));
    back.saved_input = call.inputs[0];
    back.activation = call.activation;
    if (call.kind == Kind::kMultiply) {
      back.saved_output = call.inputs[1];
      back.side = buffer_like(call.inputs[1]);
      contribute(call.inputs[1], back.side);
    }
    contribute(call.inputs[0], append(back, call.inputs[0]));
  }

  void reverse_sum(const Call& call) {
    const int gradient = call.relu ? gate(call.node, call.output, true) : summed(call.output);
    for (const int input : call.inputs) contribute(input, gradient);
  }

  // A maximum is positive exactly where its winner is. So a ReLU just before the pool is gated on
  // the small side of it, and its own large output need not be kept.
  void reverse_max_pool(const Call& call) {
    const int input = call.inputs[0];
    const auto producer = std::ranges::find(forward_, input, &Call::output);
    const bool gate_first = producer != forward_.end() && producer->kind == Kind::kLinear &&
                            producer->relu && count_readers(input) == 1;
    if (gate_first) gated_.insert(input);
    Call back = like(call, Kind::kMaxPoolGradient,
                     gate_first ? gate(producer->node, call.output, true) : summed(call.output));
    back.saved_input = call.side;
    pass_back(input, back);
  }

  void reverse_concat(const Call& call) {
    Call slice = like(call, Kind::kSlice, summed(call.output));
    for (const int input : call.inputs) {
      pass_back(input, slice);
      slice.first_channel += plan_.shape(input).channels;
    }
  }

  static Call like(const Call& forward, Kind kind, int gradient) {
    return {.kind = kind, .node = forward.node, .inputs = {gradient}, .window = forward.window};
  }

  /// Appends `call`, whose output is one term of the gradient of `value`.
  void pass_back(int value, Call call) {
    const auto writer = std::ranges::find(forward_, value, &Call::output);
    const bool is_images = writer == forward_.end() || writer->kind == Kind::kUnfold;
    if (is_images && !plan_.options.inspect) return;
    contribute(value, append(std::move(call), value));
  }

  int gate(int node, int value, bool relu) {
    return append({.kind = Kind::kReluGradient,
                   .node = node,
                   .inputs = terms_[value],
                   .saved_output = relu ? value : kNoBuffer},
                  value);
  }

  /// The gradient of `value` in one buffer.
  int summed(int value) {
    const std::vector<int>& terms = terms_[value];
    return terms.size() == 1 ? terms[0] : append({.kind = Kind::kSum, .inputs = terms}, value);
  }

  int append(Call call, int shaped_like) {
    call.output = buffer_like(shaped_like);
    return plan_.calls.emplace_back(std::move(call)).output;
  }

  int buffer_like(int buffer) { return plan_.add_buffer(Shape(plan_.shape(buffer))); }
  void contribute(int value, int term) { terms_[value].push_back(term); }

  std::ptrdiff_t count_readers(int buffer) const {
    std::ptrdiff_t count = 0;
    for (const Call& call : forward_) count += std::ranges::count(call.inputs, buffer);
    return count;
  }

  Plan& plan_;
  const std::vector<Call> forward_;
  std::map<int, std::vector<int>> terms_;  ///< for each value, buffers that sum to its gradient
  std::set<int> gated_;                    ///< values whose gradient has already passed their ReLU
};

}  // namespace

void add_backward(Plan& plan) { Differentiator(plan).run(); }

}  // namespace cnnbench
