#include "run/verify/tensors.hpp"

namespace cnnbench {
namespace {

using enum Deviation::What;

/// The most that one rounding changes a value by. In fp32 the order of long sums and Winograd's
/// transforms cost far more than one rounding does, so eight of its bits are not counted.
double rounding_of(Precision precision) {
  switch (precision) {
    case Precision::kBf16:
      return 0x1p-8;
    case Precision::kTf32:
    case Precision::kFp16:
      return 0x1p-11;
    case Precision::kFp32:
      break;
  }
  return 0x1p-16;
}

std::string describe(const Deviation& wrong) {
  const std::string parameter = name_of(wrong.role);
  switch (wrong.what) {
    case kOutput:
      return wrong.rank > 0 ? fmt::format("its output on rank {}", wrong.rank) : "its output";
    case kGradient:
      return fmt::format("the gradient of its {}", parameter);
    case kUpdate:
      return fmt::format("the update of its {}", parameter);
    case kRanks:
      return fmt::format("ranks 0 and {} differ in its {} after the update", wrong.rank, parameter);
    case kLoss:
      break;
  }
  return "the loss";
}

}  // namespace

double limit_of(Deviation::What what, Precision precision) {
  switch (what) {
    case kOutput:
      return 8 * rounding_of(precision);
    case kGradient:
      return 32 * rounding_of(precision);
    case kLoss:
    case kUpdate:
      return 32 * rounding_of(Precision::kFp32);  // in which every engine computes these
    case kRanks:
      break;
  }
  return 0;
}

std::optional<Fault> first_fault(const std::vector<Deviation>& deviations, const Graph& graph,
                                 Precision precision) {
  const auto is_wrong = [&](const Deviation& own) {
    return !(own.error <= limit_of(own.what, precision));
  };
  const auto first = std::ranges::find_if(deviations, is_wrong);
  if (first == deviations.end()) return std::nullopt;
  std::string reason = fmt::format("{}: {}", layer_name(graph, first->node), describe(*first));
  if (first->what != kRanks)
    reason += fmt::format(" is off by {:.2g}, and the limit is {:.2g}", first->error,
                          limit_of(first->what, precision));
  if (first->step > 1) reason += fmt::format(", in step {}", first->step);
  const bool spreads = std::any_of(first, deviations.end(), [&](const Deviation& own) {
    return own.what == kGradient && own.node < first->node && is_wrong(own);
  });
  if (first->what == kGradient && spreads)
    reason += "; earlier layers are wrong too, so look first at the gradient passed back to it";
  return Fault{first->node, reason};
}

std::string layer_name(const Graph& graph, int node) {
  return fmt::format("node {} ({})", node, name_of(graph.nodes.at(node).op));
}

}  // namespace cnnbench
