#include "backend/session.hpp"

namespace cnnbench {

void Session::initialise() {
  const Plan& planned = plan();
  const int seed = planned.recipe.seed;
  write_batch(synthetic_batch(planned.graph, planned.recipe.batch_size, seed, planned.recipe.rank));
  for (int id = 0; id < std::ssize(planned.parameters); ++id) {
    write_parameter(id, initial_values(planned.graph, planned.parameters[id], seed));
  }
}

DropoutMask::DropoutMask(const Plan& plan, int node, std::int64_t step)
    : key_(split_mix(split_mix(split_mix(plan.recipe.seed) + node) + step) +
           plan.graph.nodes[node].output.size() * plan.recipe.batch_size * plan.recipe.rank),
      threshold_(2 * plan.graph.nodes[node].rate - 1),
      kept_factor_(1 / (1 - plan.graph.nodes[node].rate)) {}

}  // namespace cnnbench
