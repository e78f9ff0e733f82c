#include "engine/ops/common/definition.hpp"

namespace cnnbench::ops {
namespace {

/// The mean, for each channel, of `term(element, channel)`.
template <class Term>
Values channel_means(std::size_t elements, std::size_t channels, Term term) {
  Values means(channels);
  for (std::size_t row = 0; row < elements; row += channels) {
    for (std::size_t c = 0; c < channels; ++c) means[c] += term(row + c, c);
  }
  for (double& mean : means) mean *= static_cast<double>(channels) / static_cast<double>(elements);
  return means;
}

struct Statistics {
  Values mean;
  Values variance;
};

Statistics statistics_of(const Values& x, std::size_t channels) {
  const Values mean = channel_means(x.size(), channels, [&](auto i, auto /*c*/) { return x[i]; });
  return {mean, channel_means(x.size(), channels,
                              [&](auto i, auto c) { return (x[i] - mean[c]) * (x[i] - mean[c]); })};
}

Values inverse_deviations(Values variances, double epsilon) {
  for (double& value : variances) value = 1 / std::sqrt(value + epsilon);
  return variances;
}

Values scale_of(State& state, const Call& call) {
  if (state.plan.has(call.node, Role::kScale)) return state.parameter(call, Role::kScale);
  return Values(state.node(call).output.channels, 1);
}

void norm(State& state, const Call& call) {
  const Values& x = state.buffers[call.inputs[0]];
  Values& running_mean = state.parameter(call, Role::kRunningMean);
  Values& running_variance = state.parameter(call, Role::kRunningVariance);
  const std::size_t channels = running_mean.size();
  Statistics used{running_mean, running_variance};
  if (state.plan.recipe.training()) {
    used = statistics_of(x, channels);
    const double count = static_cast<double>(x.size()) / static_cast<double>(channels);
    for (std::size_t c = 0; c < channels; ++c) {
      const double unbiased = used.variance[c] * count / std::max(1.0, count - 1);
      running_mean[c] = std::lerp(used.mean[c], running_mean[c], kRunningAverageDecay);
      running_variance[c] = std::lerp(unbiased, running_variance[c], kRunningAverageDecay);
    }
  }
  const Values scale = scale_of(state, call);
  const Values& shift = state.parameter(call, Role::kBias);
  const Values inverse = inverse_deviations(used.variance, state.node(call).attribute("epsilon"));
  state.assign(call, [&](auto i, auto c) {
    return scale[c] * (x[i] - used.mean[c]) * inverse[c] + shift[c];
  });
}

void norm_gradient(State& state, const Call& call) {
  const Values& x = state.buffers[call.saved_input];
  const Values scale = scale_of(state, call);
  const std::size_t channels = scale.size();
  const Statistics batch = statistics_of(x, channels);
  const Values inverse = inverse_deviations(batch.variance, state.node(call).attribute("epsilon"));
  const auto normalised = [&](auto i, auto c) { return (x[i] - batch.mean[c]) * inverse[c]; };

  const Values& gradient = state.sum_inputs(call);
  const Values mean = channel_means(x.size(), channels, [&](auto i, auto) { return gradient[i]; });
  const Values correlation = channel_means(
      x.size(), channels, [&](auto i, auto c) { return gradient[i] * normalised(i, c); });
  state.assign(call, [&](auto i, auto c) {
    return scale[c] * inverse[c] * (gradient[i] - mean[c] - normalised(i, c) * correlation[c]);
  });

  const auto store_sums = [&](Role role, const Values& means) {
    const double count = static_cast<double>(x.size()) / static_cast<double>(channels);
    Values& sums = state.new_gradient(call, role);
    for (std::size_t c = 0; c < channels; ++c) sums[c] = means[c] * count;
  };
  store_sums(Role::kBias, mean);
  if (state.plan.has(call.node, Role::kScale)) store_sums(Role::kScale, correlation);
}

std::vector<int> replaced_by_norm(const Call& call, int written) {
  if (call.pass == Pass::kRecompute) return {};
  if (call.side == kNoBuffer || written == call.side) return call.inputs;
  return {call.saved_input};
}

/// `side` gets the residual's gradient.
void differentiate_norm(Backward& backward, const Call& call) {
  Plan& plan = backward.plan;
  Call gradient = backward.gradient_of(call, plan.options.rich_norms);
  gradient.output = plan.add_buffer(plan.shape(call.output));
  gradient.saved_input = call.inputs[0];
  gradient.relu = call.relu;
  if (call.inputs.size() > 1) {
    // Without a residual the ReLU's mask follows from the input, which is read anyway.
    if (call.relu) gradient.saved_output = call.output;
    gradient.side = plan.add_buffer(plan.shape(call.output));
    backward.contribute(call.inputs[1], gradient.side);
  }
  backward.contribute(call.inputs[0], gradient.output);
  plan.calls.push_back(gradient);
}

std::vector<Parameter> norm_parameters(const Graph& graph, const Node& node) {
  using enum Role;
  if (node.attribute("scale") == 0)
    return per_channel<kBias, kRunningMean, kRunningVariance>(graph, node);
  return per_channel<kScale, kBias, kRunningMean, kRunningVariance>(graph, node);
}

/// Its call may also add a second input, and end in a ReLU or another activation.
const RegisteredOp kBatchNorm({.name = "batch_norm",
                               .attributes = {{"scale", Attribute::kFlag},
                                              {"epsilon", Attribute::kFraction, 1e-12}},
                               .parameters = norm_parameters,
                               .differentiate = differentiate_norm,
                               .replaceable = replaced_by_norm,
                               .forward = norm,
                               .gradient = norm_gradient,
                               .kind = "norm"});

}  // namespace
}  // namespace cnnbench::ops
