#include "backend/dropout.hpp"

#include "plan/plan.hpp"

namespace cnnbench {

DropoutMask::DropoutMask(const Plan& plan, int node, std::int64_t step)
    : seed_(split_mix(split_mix(plan.recipe.seed) + node)),
      first_element_(plan.graph.nodes[node].output.size() * plan.recipe.batch_size *
                     plan.recipe.rank),
      threshold_(2 * plan.graph.nodes[node].rate - 1),
      kept_factor_(1 / (1 - plan.graph.nodes[node].rate)) {
  set_step(step);
}

}  // namespace cnnbench
