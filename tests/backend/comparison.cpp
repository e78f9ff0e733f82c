#include "backend/comparison.hpp"

#include <cmath>
#include <numeric>

#include "backend/cpu/isa.hpp"
#include "backend/reference/reference.hpp"
#include "machine/topology.hpp"

namespace cnnbench::testing {
namespace {

double norm(const std::vector<double>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

}  // namespace

Graph with_dense_head(Shape image, const Layers& layers) {
  Builder net("test", image);
  net.dense(net.flatten(layers(net, net.input())), 5);
  return net.graph();
}

std::vector<std::vector<int>> pools(int count, int threads) {
  static const Topology kTopology = discover_topology();
  std::vector<std::vector<int>> result(count);
  for (int thread = 0; thread < count * threads; ++thread) {
    result[thread / threads].push_back(kTopology.cores[thread % kTopology.cores.size()].cpus[0]);
  }
  return result;
}

std::unique_ptr<Session> reference_session(const Graph& graph, const Recipe& recipe) {
  auto session = reference::make_session(graph, recipe, true, INFINITY);
  session->initialise();
  return session;
}

Outcome step_outcome(Session& session) {
  const Plan& plan = session.plan();
  Outcome outcome{{"loss", {session.step()}}};
  if (plan.options.inspect) outcome["logits"] = session.read_buffer(plan.logits);
  if (!plan.recipe.training()) return outcome;
  if (plan.options.inspect) outcome["image gradient"] = session.read_buffer(plan.image_gradient);
  for (int id = 0; id < std::ssize(plan.parameters); ++id) {
    const Parameter& parameter = plan.parameters[id];
    const auto name = fmt::format("parameter {} (node {})", id, parameter.node);
    outcome[name] = session.read_parameter(id);
    if (parameter.trainable()) outcome["gradient of " + name] = session.read_gradient(id);
  }
  return outcome;
}

Outcome reference_outcome(const Graph& graph, const Recipe& recipe) {
  return step_outcome(*reference_session(graph, recipe));
}

Outcome cpu_outcome(const Graph& graph, const Recipe& recipe, cpu::Options options) {
  options.inspect = true;
  cpu::CpuSession session(graph, recipe, options);
  session.initialise();
  return step_outcome(session);
}

::testing::AssertionResult agrees(const Outcome& got, const Outcome& wanted, Tolerance tolerance) {
  for (const auto& [name, want] : wanted) {
    const std::vector<double>& values = got.at(name);
    if (values.size() != want.size()) return ::testing::AssertionFailure() << name << ": size";
    const auto count = static_cast<double>(want.size());
    // The floor is for gradients that are zero but for rounding, as a shift's before a batch norm.
    const double limit = tolerance.error * std::max(norm(want) / std::sqrt(count), 1e-6);
    double wrong = 0;
    for (std::size_t i = 0; i < want.size(); ++i) {
      if (std::abs(values[i] - want[i]) <= limit || ++wrong <= tolerance.outliers * count) continue;
      return ::testing::AssertionFailure()
             << fmt::format("{}[{}] is {}, not {} within {}", name, i, values[i], want[i], limit);
    }
  }
  return ::testing::AssertionSuccess();
}

double relative_l2(const std::vector<double>& got, const std::vector<double>& wanted) {
  std::vector<double> difference = got;
  for (std::size_t i = 0; i < got.size(); ++i) difference[i] -= wanted.at(i);
  return norm(difference) / norm(wanted);
}

::testing::AssertionResult near_in_norm(const Outcome& got, const Outcome& wanted, double limit) {
  for (const auto& [name, want] : wanted) {
    const double error = relative_l2(got.at(name), want);
    if (!(error < limit)) return ::testing::AssertionFailure() << name << " is off by " << error;
  }
  return ::testing::AssertionSuccess();
}

bool has_own_bf16() { return cpu::effective_isa().bf16 && !cpu::effective_isa().amx; }

}  // namespace cnnbench::testing
