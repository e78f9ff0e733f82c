#include <cmath>

#include "engine/ops/common/state.hpp"

namespace cnnbench::reference {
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

/// Sets each value to `formula(element, channel)`.
template <class Formula>
void assign(Values& values, std::size_t channels, Formula formula) {
#pragma omp parallel for
  for (std::size_t row = 0; row < values.size(); row += channels) {
    for (std::size_t c = 0; c < channels; ++c) values[row + c] = formula(row + c, c);
  }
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
  const Node& node = state.node(call);
  return node.scale ? state.parameter(call, Role::kScale) : Values(node.output.channels, 1);
}

}  // namespace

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
  const Values inverse = inverse_deviations(used.variance, state.node(call).epsilon);
  assign(state.buffers[call.output], channels,
         [&](auto i, auto c) { return scale[c] * (x[i] - used.mean[c]) * inverse[c] + shift[c]; });
}

void norm_gradient(State& state, const Call& call) {
  const Values& x = state.buffers[call.saved_input];
  const Values scale = scale_of(state, call);
  const std::size_t channels = scale.size();
  const Statistics batch = statistics_of(x, channels);
  const Values inverse = inverse_deviations(batch.variance, state.node(call).epsilon);
  const auto normalised = [&](auto i, auto c) { return (x[i] - batch.mean[c]) * inverse[c]; };

  sum(state, {.inputs = call.inputs, .output = call.output});
  Values& gradient = state.buffers[call.output];
  const Values mean = channel_means(x.size(), channels, [&](auto i, auto) { return gradient[i]; });
  const Values correlation = channel_means(
      x.size(), channels, [&](auto i, auto c) { return gradient[i] * normalised(i, c); });
  assign(gradient, channels, [&](auto i, auto c) {
    return scale[c] * inverse[c] * (gradient[i] - mean[c] - normalised(i, c) * correlation[c]);
  });

  const auto store_sums = [&](Role role, const Values& means) {
    const double count = static_cast<double>(x.size()) / static_cast<double>(channels);
    Values& sums = state.new_gradient(call, role);
    for (std::size_t c = 0; c < channels; ++c) sums[c] = means[c] * count;
  };
  store_sums(Role::kBias, mean);
  if (state.node(call).scale) store_sums(Role::kScale, correlation);
}

}  // namespace cnnbench::reference
