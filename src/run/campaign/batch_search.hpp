#pragma once

#include <functional>

#include "schema/run.hpp"

namespace cnnbench {

struct BatchSearch {
  int largest = 0;  ///< 0 if none fits, or a trial failed in another way
  Run failure{};
};

/// Doubles the batch until a trial runs out of memory, then narrows the gap to 5%.
BatchSearch find_largest_batch(const std::function<Run(int batch_size)>& trial);

}  // namespace cnnbench
