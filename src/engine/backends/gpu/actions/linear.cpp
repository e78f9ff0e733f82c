#include <climits>
#include <optional>

#include "engine/backends/gpu/actions/actions.hpp"
#include "engine/backends/gpu/platform/fusions.hpp"

namespace cnnbench::gpu {
namespace {

constexpr std::size_t kMostAlgorithms = 12;

Bindings bind(const Storage& storage, const Call& call) {
  const Address input = storage.buffer(call.inputs[0]);
  const Address output = storage.buffer(call.output);
  const Address weights = storage.working(call.node, Role::kWeights);
  if (call.pass == Pass::kInputGradient)
    return {{Slot::kDy, input}, {Slot::kWeights, weights}, {Slot::kDx, output}};
  if (call.pass == Pass::kWeightGradient) {
    return {{Slot::kDy, input},
            {Slot::kX, storage.buffer(call.saved_input)},
            {Slot::kWeights, storage.gradient(call.node, Role::kWeights)}};
  }
  return {{Slot::kX, input},
          {Slot::kWeights, weights},
          {Slot::kBias, storage.working(call.node, Role::kBias)},
          {Slot::kY, output}};
}

/// The bias stays zero, since the fused and the plain candidates read different copies of it.
Work regions_of(const Storage& storage, const Call& call) {
  const Plan& plan = storage.plan();
  const auto buffer = [&](int id) { return Region{storage.buffer(id), plan.bytes(id)}; };
  const std::int64_t weight_bytes =
      storage.map().places[plan.parameter(call.node, Role::kWeights)].size *
      bytes_of(storage.element());
  if (call.pass == Pass::kWeightGradient) {
    return {"",
            {buffer(call.inputs[0]), buffer(call.saved_input)},
            {storage.gradient(call.node, Role::kWeights), weight_bytes}};
  }
  return {"",
          {buffer(call.inputs[0]), {storage.working(call.node, Role::kWeights), weight_bytes}},
          buffer(call.output)};
}

/// For a dense layer, or a convolution that looks at one pixel at a time.
Action matrix_product(const Plan& plan, const Call& forward, Pass pass, const Bindings& at) {
  const auto rows = static_cast<int>(plan.pixels(forward.output));
  const int depth = forward.window.taps() * plan.buffers[forward.inputs[0]].stored_channels;
  const int filters = plan.buffers[forward.output].stored_channels;
  return {
      kBlas.key, [=](const Queue& queue) {
        const Matrix weights{at.at(Slot::kWeights), filters, depth};
        if (pass == Pass::kForward)
          return queue.libraries().multiply({at.at(Slot::kX), rows, depth}, weights.flipped(),
                                            at.at(Slot::kY));
        const Matrix dy{at.at(Slot::kDy), rows, filters};
        if (pass == Pass::kInputGradient)
          return queue.libraries().multiply(dy, weights, at.at(Slot::kDx));
        queue.libraries().multiply(dy.flipped(), {at.at(Slot::kX), rows, depth}, weights.values);
      }};
}

Action with_epilogue(const Storage& storage, const Call& call, Action product) {
  const bool bias = storage.plan().has(call.node, Role::kBias);
  if (call.pass != Pass::kForward || (!bias && !call.relu)) return product;
  return followed_by(std::move(product),
                     own_action({Sum{storage.extent(call.output), storage.terms({call.output}),
                                     storage.parameter(call.node, Role::kBias),
                                     storage.buffer(call.output), call.relu}}));
}

/// Copies the input, inside its margin, to memory of its own, and binds that in its place.
Action add_margin(const Storage& storage, int input, const Window& margin, Bindings& bindings) {
  using Word = AddMargin::Word;
  const Plan& plan = storage.plan();
  Shape from = plan.shape(input);
  from.channels = plan.buffers[input].stored_channels * bytes_of(storage.element()) /
                  static_cast<int>(sizeof(Word));
  const Shape to{margin.rows.output_size(from.height), margin.columns.output_size(from.width),
                 from.channels};
  const std::int64_t words = plan.recipe.batch_size * to.size();
  const auto memory = std::make_shared<Memory>(words * sizeof(Word));
  const AddMargin kernel{flat_extent(words),
                         words,
                         from,
                         to,
                         margin.rows.pad_before,
                         margin.columns.pad_before,
                         std::exchange(bindings.at(Slot::kX), memory->address()),
                         memory->address()};
  return {kOwnKernels, [kernel, memory](const Queue& queue) { queue.launch(kernel); }};
}

Action linear_action(ActionContext& context, const Call& call) {
  const Plan& plan = context.plan();
  const Call& forward = context.forward_of(call);
  Bindings bindings = bind(context.storage, call);
  Action product =
      with_epilogue(context.storage, call, matrix_product(plan, forward, call.pass, bindings));
  if (call.is("dense")) return product;

  const Fusion plain = convolution(plan, forward, call.pass);
  Work work = regions_of(context.storage, call);
  work.shape = plain.key;
  std::vector<Action> candidates;
  std::optional<Action> first;
  if (const Window margin = margin_of(plan, forward, call.pass); margin != Window{})
    first = add_margin(context.storage, call.saved_input, margin, bindings);
  for (const Action& action : context.algorithms.actions(plain, bindings, kMostAlgorithms)) {
    candidates.push_back(first ? followed_by(*first, action)
                               : with_epilogue(context.storage, call, action));
    candidates.back().name = action.name;
  }
  if (call.pass == Pass::kForward && plan.has(call.node, Role::kBias)) {
    const Fusion fused = convolution_with_bias(plan, forward);
    work.shape = fused.key;
    for (Action& action : context.algorithms.actions(fused, bindings, kMostAlgorithms))
      candidates.emplace_back(std::move(action)).name += " fused";
  }
  if (call.is("conv") && call.window == Window{} && plan.recipe.kernels == Kernels::kTuned)
    candidates.push_back(product);
  if (candidates.empty() && plain.largest_tensor > INT_MAX)
    throw OutOfMemoryError("a batch of {} gives tensors too large for {}", plan.recipe.batch_size,
                           kDnn.name);
  if (candidates.empty()) {
    throw UnavailableError("{} {} has no engine for {} of node {} in {} on this GPU", kDnn.name,
                           kDnn.version(), "linear" + suffix_of(call.pass), call.node,
                           name_of(plan.recipe.precision));
  }
  return context.tuner.choose(work, std::move(candidates));
}

const ActionFor kLinear({"conv", "depthwise_conv", "dense"}, linear_action);

}  // namespace
}  // namespace cnnbench::gpu
