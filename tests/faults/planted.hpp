#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "engine/plan/plan.hpp"

// A fault in one layer, which PLANTED_FAULT and PLANTED_NODE name. The linker puts it between a
// session and its kernels, in workers that only the tests have.
namespace cnnbench::testing {

class Planted {
 public:
  explicit Planted(const Plan& plan) : plan_(plan) {}

  int node() const { return node_; }
  int weights() const { return plan_.parameter(node_, Role::kWeights); }

  bool skips(const Call& call) const { return call.is("update") && fault_ == "skipped"; }
  bool halves_output(const Call& call) const {
    return call.pass == Pass::kInputGradient && call.node == node_ && fault_ == "data";
  }
  bool spoils_gradient(const Call& call) const {
    return call.pass == Pass::kWeightGradient && call.node == node_;
  }

  /// Takes the gradient in the graph's order.
  std::vector<float> spoil(const std::vector<double>& gradient) const {
    const bool zero = fault_ == "zero" || (fault_ == "rank" && plan_.recipe.rank == 1);
    const double factor = zero ? 0 : fault_ == "negated" ? -1 : fault_ == "halved" ? 0.5 : 1;
    const std::size_t side = plan_.graph.nodes[node_].window.rows.kernel;
    const std::size_t in_tap = gradient.size() / (side * side);
    std::vector<float> spoilt(gradient.size());
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      const std::size_t tap = i / in_tap;
      const std::size_t from = fault_ == "transposed" ? tap % side * side + tap / side : tap;
      spoilt[i] = static_cast<float>(factor * gradient[from * in_tap + i % in_tap]);
    }
    return spoilt;
  }

 private:
  const Plan& plan_;
  std::string fault_ = std::getenv("PLANTED_FAULT");
  int node_ = std::stoi(std::getenv("PLANTED_NODE"));
};

}  // namespace cnnbench::testing
