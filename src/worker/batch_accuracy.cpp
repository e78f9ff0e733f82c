#include "worker/batch_accuracy.hpp"

#include <algorithm>
#include <array>
#include <mutex>

namespace cnnbench {

BatchAccuracy accuracy_of_last_step(Training& training, int processes) {
  std::array<double, 3> sums{};
  std::mutex mutex;
  training.for_each_share([&](const Share& share) {
    const Plan& plan = share.session.plan();
    const std::vector<double> logits = share.session.read_buffer(plan.logits);
    const std::vector<int> labels = share.session.read_labels();
    const std::size_t classes = plan.graph.classes();
    const std::lock_guard lock(mutex);
    for (std::size_t image = 0; image < labels.size(); ++image) {
      const auto own = std::span(logits).subspan(image * classes, classes);
      // A tie counts for the label, as in TensorFlow.
      const auto ahead =
          std::ranges::count_if(own, [&](double logit) { return logit > own[labels[image]]; });
      sums[0] += ahead < 1 ? 1 : 0;
      sums[1] += ahead < 5 ? 1 : 0;
      sums[2] += 1;
    }
  });
  if (processes > 1) training.sum_over_processes(sums);
  return {sums[0] / sums[2], sums[1] / sums[2]};
}

}  // namespace cnnbench
