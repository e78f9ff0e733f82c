#include "engine/ops/common/dropout_mask.hpp"

#include "engine/plan/plan.hpp"

namespace cnnbench {

DropoutMask::DropoutMask(const Plan& plan, int node, std::int64_t step)
    : grain_(plan.graph.nodes[node].op == Op::kStochasticDepth
                 ? plan.graph.nodes[node].output.size()
                 : 1),
      seed_(split_mix(split_mix(plan.recipe.seed) + node)),
      first_draw_(plan.graph.nodes[node].output.size() / grain_ * plan.recipe.batch_size *
                  plan.recipe.rank),
      threshold_(2 * plan.graph.nodes[node].rate - 1),
      kept_factor_(1 / (1 - plan.graph.nodes[node].rate)) {
  set_step(step);
}

}  // namespace cnnbench
