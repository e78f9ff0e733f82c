#include <algorithm>
#include <map>
#include <set>

#include "engine/plan/passes.hpp"

namespace cnnbench {
namespace {

class Differentiator {
 public:
  explicit Differentiator(Plan& plan) : plan_(plan), forward_(plan.operations) {}

  void run() {
    std::for_each(forward_.rbegin(), forward_.rend(), [&](const Operation& op) { reverse(op); });
    if (plan_.options.inspect) plan_.image_gradient = summed(plan_.images);
    plan_.operations.push_back({.kind = Kind::kUpdate});
  }

 private:
  void reverse(const Operation& op) {
    switch (op.kind) {
      case Kind::kUnfold:
        return;
      case Kind::kLoss:
        return contribute(op.inputs[0], op.output);
      case Kind::kLinear:
        return reverse_linear(op);
      case Kind::kNorm:
        return reverse_norm(op);
      case Kind::kSum:
        return reverse_sum(op);
      case Kind::kMaxPool:
        return reverse_max_pool(op);
      case Kind::kAvgPool:
        return pass_back(op.inputs[0], like(op, Kind::kAvgPoolGradient, summed(op.output)));
      case Kind::kDropout:
        return pass_back(op.inputs[0], like(op, Kind::kDropout, summed(op.output)));
      case Kind::kActivation:
        return reverse_from_input(op, Kind::kActivationGradient);
      case Kind::kMultiply:
        return reverse_from_input(op, Kind::kMultiplyGradient);
      case Kind::kLayerScale:
        return reverse_from_input(op, Kind::kLayerScaleGradient);
      case Kind::kLayerNorm:
        return reverse_from_input(op, Kind::kLayerNormGradient);
      case Kind::kConcat:
        return reverse_concat(op);
      default:
        throw Error("{} has no gradient", name_of(op.kind));
    }
  }

  void reverse_linear(const Operation& op) {
    const bool needs_gate = op.relu || plan_.graph.nodes[op.node].bias;
    const int gradient = needs_gate && !gated_.contains(op.output)
                             ? gate(op.node, op.output, op.relu)
                             : summed(op.output);
    Operation weights = like(op, Kind::kLinearWeightGradient, gradient);
    weights.saved_input = op.inputs[0];
    plan_.operations.push_back(weights);
    pass_back(op.inputs[0], like(op, Kind::kLinearInputGradient, gradient));
  }

  void reverse_norm(const Operation& op) {
    Operation back{
        .kind = Kind::kNormGradient,
        .node = op.node,
        .inputs = plan_.options.rich_norms ? terms_[op.output] : std::vector{summed(op.output)},
        .output = buffer_like(op.output),
        .saved_input = op.inputs[0],
        .relu = op.relu,
        .activation = op.activation};
    if (op.inputs.size() > 1) {
      // Without a residual the ReLU's mask follows from the input, which is read anyway.
      if (op.relu) back.saved_output = op.output;
      back.side = buffer_like(op.output);
      contribute(op.inputs[1], back.side);
    }
    contribute(op.inputs[0], back.output);
    plan_.operations.push_back(back);
  }

  void reverse_from_input(const Operation& op, Kind kind) {
    Operation back = like(op, kind, summed(op.output));
    back.saved_input = op.inputs[0];
    back.activation = op.activation;
    if (op.kind == Kind::kMultiply) {
      back.saved_output = op.inputs[1];
      back.side = buffer_like(op.inputs[1]);
      contribute(op.inputs[1], back.side);
    }
    contribute(op.inputs[0], append(back, op.inputs[0]));
  }

  void reverse_sum(const Operation& op) {
    const int gradient = op.relu ? gate(op.node, op.output, true) : summed(op.output);
    for (const int input : op.inputs) contribute(input, gradient);
  }

  // A maximum is positive exactly where its winner is. So a ReLU just before the pool is gated on
  // the small side of it, and its own large output need not be kept.
  void reverse_max_pool(const Operation& op) {
    const int input = op.inputs[0];
    const auto producer = std::ranges::find(forward_, input, &Operation::output);
    const bool gate_first = producer != forward_.end() && producer->kind == Kind::kLinear &&
                            producer->relu && count_readers(input) == 1;
    if (gate_first) gated_.insert(input);
    Operation back = like(op, Kind::kMaxPoolGradient,
                          gate_first ? gate(producer->node, op.output, true) : summed(op.output));
    back.saved_input = op.side;
    pass_back(input, back);
  }

  void reverse_concat(const Operation& op) {
    Operation slice = like(op, Kind::kSlice, summed(op.output));
    for (const int input : op.inputs) {
      pass_back(input, slice);
      slice.first_channel += plan_.shape(input).channels;
    }
  }

  static Operation like(const Operation& forward, Kind kind, int gradient) {
    return {.kind = kind, .node = forward.node, .inputs = {gradient}, .window = forward.window};
  }

  /// Appends `op`, whose output is one term of the gradient of `value`.
  void pass_back(int value, Operation op) {
    const auto writer = std::ranges::find(forward_, value, &Operation::output);
    const bool is_images = writer == forward_.end() || writer->kind == Kind::kUnfold;
    if (is_images && !plan_.options.inspect) return;
    contribute(value, append(std::move(op), value));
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

  int append(Operation op, int shaped_like) {
    op.output = buffer_like(shaped_like);
    return plan_.operations.emplace_back(std::move(op)).output;
  }

  int buffer_like(int buffer) { return plan_.add_buffer(Shape(plan_.shape(buffer))); }
  void contribute(int value, int term) { terms_[value].push_back(term); }

  std::ptrdiff_t count_readers(int buffer) const {
    std::ptrdiff_t count = 0;
    for (const Operation& op : forward_) count += std::ranges::count(op.inputs, buffer);
    return count;
  }

  Plan& plan_;
  const std::vector<Operation> forward_;
  std::map<int, std::vector<int>> terms_;  ///< for each value, buffers that sum to its gradient
  std::set<int> gated_;                    ///< values whose gradient has already passed their ReLU
};

}  // namespace

void add_backward(Plan& plan) { Differentiator(plan).run(); }

}  // namespace cnnbench
