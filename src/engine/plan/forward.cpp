#include <optional>

#include "base/units.hpp"
#include "engine/plan/passes.hpp"

namespace cnnbench {
namespace {

/// A chain of nodes that becomes one operation, placed where the chain ends.
struct Chain {
  int head = 0;
  bool relu = false;
  std::optional<int> residual{};
  Activation activation = Activation::kNone;
};

Activation activation_of(Op call) {
  if (call == Op::kRelu6) return Activation::kRelu6;
  if (call == Op::kSilu) return Activation::kSilu;
  if (call == Op::kGelu) return Activation::kGelu;
  return call == Op::kSigmoid ? Activation::kSigmoid : Activation::kNone;
}

std::vector<int> count_readers(const Graph& graph) {
  std::vector<int> readers(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    for (const int input : node.inputs) ++readers[input];
  }
  for (int id = 0; id + 1 < std::ssize(readers); ++id) {
    if (readers[id] == 0) throw InputError("{}: node {} feeds nothing", graph.name, id);
  }
  return readers;
}

/// For each node, the chain that ends there; none for a node inside a chain.
std::vector<std::optional<Chain>> find_chains(const Graph& graph, const PlanOptions& options) {
  const std::vector<int> readers = count_readers(graph);
  std::vector<std::optional<Chain>> chains(graph.nodes.size());
  std::vector<bool> absorbed(graph.nodes.size());
  const auto absorb = [&](Chain& chain, int node, std::initializer_list<Op> ops) {
    if (!options.fuse || readers[node] != 1 || std::ranges::count(ops, graph.nodes[node].op) == 0) {
      return false;
    }
    absorbed[node] = true;
    chain.head = node;
    return true;
  };
  for (int tail = static_cast<int>(graph.nodes.size()) - 1; tail >= 0; --tail) {
    if (absorbed[tail]) continue;
    Chain& chain = chains[tail].emplace(Chain{tail, graph.nodes[tail].op == Op::kRelu});
    if (chain.relu) {
      absorb(chain, graph.nodes[tail].inputs[0], {Op::kConv, Op::kDense, Op::kBatchNorm, Op::kAdd});
    }
    chain.activation = activation_of(graph.nodes[tail].op);
    // A sigmoid would not leave padding at zero.
    if (chain.activation != Activation::kNone && chain.activation != Activation::kSigmoid &&
        options.rich_norms)
      absorb(chain, graph.nodes[tail].inputs[0], {Op::kBatchNorm});
    const Node& sum = graph.nodes[chain.head];
    for (int side = 0; sum.op == Op::kAdd && side < 2 && !chain.residual; ++side) {
      if (absorb(chain, sum.inputs[side], {Op::kBatchNorm})) chain.residual = sum.inputs[1 - side];
    }
  }
  return chains;
}

Kind kind_of(Op call) {
  switch (call) {
    case Op::kConv:
    case Op::kDepthwiseConv:
    case Op::kDense:
      return Kind::kLinear;
    case Op::kBatchNorm:
      return Kind::kNorm;
    case Op::kConcat:
      return Kind::kConcat;
    case Op::kMaxPool:
      return Kind::kMaxPool;
    case Op::kAvgPool:
    case Op::kGlobalAvgPool:
      return Kind::kAvgPool;
    case Op::kDropout:
    case Op::kStochasticDepth:
      return Kind::kDropout;
    case Op::kMultiply:
      return Kind::kMultiply;
    case Op::kLayerNorm:
      return Kind::kLayerNorm;
    case Op::kLayerScale:
      return Kind::kLayerScale;
    case Op::kRelu:
    case Op::kAdd:
      return Kind::kSum;
    case Op::kRelu6:
    case Op::kSilu:
    case Op::kGelu:
    case Op::kSigmoid:
      return Kind::kActivation;
    case Op::kInput:
    case Op::kFlatten:
      break;
  }
  throw Error("the planner has no step for operation number {}", static_cast<int>(call));
}

/// Flattening moves no data, so only nodes that do not care for the order may read its result.
void check_flat_inputs(const Plan& plan, int id, const std::vector<int>& buffer_of) {
  const Node& node = plan.graph.nodes[id];
  if (node.op == Op::kDense || node.op == Op::kDropout) return;
  for (const int input : node.inputs) {
    if (plan.shape(buffer_of[input]) != plan.graph.nodes[input].output) {
      throw InputError("{}: node {} ({}) cannot read a flattened image", plan.graph.name, id,
                       name_of(node.op));
    }
  }
}

/// The weights keep their order, since a window's values are ordered as they are.
void unfold_input(Plan& plan, Call& convolution) {
  constexpr int kThin = 4;
  constexpr int kMultiple = 16;  // rows then start on a memory sector
  const int channels = plan.shape(plan.images).channels;
  if (convolution.inputs[0] != plan.images || channels > kThin) return;
  Shape shape = plan.graph.nodes[convolution.node].output;
  shape.channels = channels * convolution.window.taps();
  const int unfolded = plan.add_buffer(shape);
  plan.buffers[unfolded].stored_channels = round_up(shape.channels, kMultiple);
  plan.calls.push_back({.kind = Kind::kUnfold,
                        .inputs = {plan.images},
                        .output = unfolded,
                        .window = convolution.window});
  convolution.inputs = {unfolded};
  convolution.window = {};
}

int add_chain(Plan& plan, const Chain& chain, const std::vector<int>& buffer_of) {
  const Node& node = plan.graph.nodes[chain.head];
  const bool drops = plan.recipe.training() && plan.recipe.dropout;
  if (node.op == Op::kInput) return plan.images = plan.add_buffer(node.output);
  if (node.op == Op::kFlatten || (node.drops() && !drops)) {
    return buffer_of[node.inputs[0]];
  }
  check_flat_inputs(plan, chain.head, buffer_of);

  Call call{.kind = kind_of(node.op),
            .node = chain.head,
            .relu = chain.relu,
            .activation = chain.activation};
  for (const int input : node.inputs) call.inputs.push_back(buffer_of[input]);
  if (chain.residual) call.inputs.push_back(buffer_of[*chain.residual]);
  const Shape input = plan.shape(call.inputs[0]);
  call.window = node.has_window() ? node.window : Window{{input.height}, {input.width}};
  if (node.op == Op::kConv && plan.options.unfolds_stem) unfold_input(plan, call);
  call.output = plan.add_buffer(node.op == Op::kDropout ? input : node.output);
  if (node.op == Op::kMaxPool && plan.recipe.training()) {
    call.side = plan.add_buffer(node.output);
    plan.buffers[call.side].element_bytes = 1;
  }
  plan.calls.push_back(call);
  return call.output;
}

}  // namespace

void add_forward(Plan& plan) {
  const auto chains = find_chains(plan.graph, plan.options);
  std::vector<int>& buffer_of = plan.buffer_of;
  buffer_of.assign(chains.size(), kNoBuffer);
  for (std::size_t id = 0; id < chains.size(); ++id) {
    if (chains[id]) buffer_of[id] = add_chain(plan, *chains[id], buffer_of);
  }
  plan.logits = buffer_of.back();
  const Shape logits = plan.shape(plan.logits);
  if (logits.pixels() != 1)
    throw InputError("{}: node {}, the last, must not be a flattened image", plan.graph.name,
                     chains.size() - 1);
  plan.calls.push_back({.kind = Kind::kLoss,
                        .inputs = {plan.logits},
                        .output = plan.recipe.training() ? plan.add_buffer(logits) : kNoBuffer});
}

}  // namespace cnnbench
