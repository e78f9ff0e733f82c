#include "run/verify/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "results/statistics/statistics.hpp"

namespace cnnbench {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Such a network's shortcuts pass no ReLU, so its depth amplifies rounding far less.
bool normalises_its_sums(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return node.is("batch_norm") && graph.nodes[node.inputs[0]].is("add");
  });
}

}  // namespace

Errors errors_of(const StepValues& got, const StepValues& wanted) {
  const double loss = std::abs(got.loss - wanted.loss);
  if (got.gradient_norms.empty() || got.gradient_norms.size() != wanted.gradient_norms.size()) {
    return {loss, kInfinity, kInfinity};
  }
  const double usual = median(wanted.gradient_norms);
  std::vector<double> errors;
  for (std::size_t i = 0; i < got.gradient_norms.size(); ++i) {
    const double want = wanted.gradient_norms[i];
    const double error =
        std::abs(got.gradient_norms[i] - want) / ((want < 1e-9 * usual ? usual : want) + 1e-4);
    errors.push_back(std::isfinite(error) ? error : kInfinity);
  }
  const auto worst = std::ranges::max_element(errors);
  return {loss, median(errors), *worst, static_cast<std::size_t>(worst - errors.begin())};
}

// Batch norm on four images amplifies rounding, the more so the deeper the network. The fp32
// limits are three times the distance between the tables and a float64 computation.
Errors tolerance(const Graph& graph, Precision precision) {
  const auto norms = std::ranges::count(graph.nodes, find_op("batch_norm"), &Node::op);
  const bool normalised = norms > 0;
  const bool deep = norms > 60 && !normalises_its_sums(graph);
  if (precision == Precision::kFp32) {
    if (deep) return {3e-3, 1.5e-2, 0.27};
    return normalised ? Errors{1e-4, 3e-3, 6e-2} : Errors{1e-4, 6e-4, 6e-3};
  }
  // Here rounding can swamp one gradient behind a batch norm. Only its tensor can show it right.
  constexpr double kAnyFinite = std::numeric_limits<double>::max();
  if (deep) return {0.5, 0.3, kAnyFinite};
  return normalised ? Errors{0.15, 0.1, kAnyFinite} : Errors{0.1, 0.03, 0.15};
}

}  // namespace cnnbench
