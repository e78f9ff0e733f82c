#include <cmath>
#include <numeric>

#include "engine/backends/cpu/kernels/kernels.hpp"
#include "engine/backends/cpu/team.hpp"

namespace cnnbench::cpu {
namespace {

/// One image's cross-entropy. Also writes its logits' gradient, if the call has an output.
double image_loss(const Storage& storage, const Call& call, std::int64_t image) {
  const Elements logits = storage.elements(call.inputs[0]);
  const Elements gradient = storage.elements(call.output);
  const std::int64_t begin = image * storage.plan().graph.classes();
  const std::int64_t end = begin + storage.plan().graph.classes();
  const std::int64_t label = begin + storage.labels[image];

  float largest = logits.get(begin);
  for (std::int64_t i = begin; i < end; ++i) largest = std::max(largest, logits.get(i));
  double total = 0;
  for (std::int64_t i = begin; i < end; ++i) total += std::exp(logits.get(i) - largest);
  for (std::int64_t i = begin; gradient.data != nullptr && i < end; ++i) {
    const double error = std::exp(logits.get(i) - largest) / total - (i == label ? 1 : 0);
    gradient.set(i, static_cast<float>(error / storage.plan().recipe.batch_size /
                                       storage.plan().recipe.ranks));
  }
  return std::log(total) + largest - logits.get(label);
}

KernelPointer make_loss(Storage& storage, const Call& call) {
  const int batch = storage.plan().recipe.batch_size;
  return kernel_from([&storage, &call, batch, losses = std::vector<double>(batch)]() mutable {
    parallel_for(batch, [&](auto image) { losses[image] = image_loss(storage, call, image); });
    storage.loss = std::accumulate(losses.begin(), losses.end(), 0.0) / batch;
  });
}

const KernelFor kLoss({"loss"}, make_loss);

}  // namespace
}  // namespace cnnbench::cpu
