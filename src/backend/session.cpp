#include "backend/session.hpp"

namespace cnnbench {

void Session::initialise() {
  const Plan& planned = plan();
  const int seed = planned.recipe.seed;
  const int batch = planned.recipe.batch_size;
  write_batch(
      synthetic_batch(planned.graph, batch, seed, std::int64_t{batch} * planned.recipe.rank));
  for (int id = 0; id < std::ssize(planned.parameters); ++id) {
    write_parameter(id, initial_values(planned.graph, planned.parameters[id], seed));
  }
}

}  // namespace cnnbench
