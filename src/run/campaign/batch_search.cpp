#include "run/campaign/batch_search.hpp"

namespace cnnbench {

BatchSearch find_largest_batch(const std::function<Run(int)>& trial) {
  constexpr int kLargest = 1 << 26;
  BatchSearch search;
  int too_large = 0;
  while (too_large == 0 ? search.largest < kLargest
                        : too_large - search.largest > std::max(1, search.largest / 20)) {
    const int batch =
        too_large == 0 ? std::max(2, 2 * search.largest) : (search.largest + too_large) / 2;
    const Run run = trial(batch);
    if (run.status == Status::kOk) {
      search.largest = batch;
    } else if (run.status == Status::kOutOfMemory) {
      too_large = batch;
      search.failure = run;
    } else {
      return {0, run};
    }
  }
  return search;
}

}  // namespace cnnbench
