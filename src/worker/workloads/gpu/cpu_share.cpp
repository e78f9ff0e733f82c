#include "worker/workloads/gpu/cpu_share.hpp"

#include <cmath>

#include "system/limits.hpp"

namespace cnnbench {
namespace {

int whole_batch(const Job& job) {
  return job.recipe.batch_size * static_cast<int>(job.gpus.size());
}

Recipe recipe_of(const Job& job, int images) {
  Recipe recipe = job.recipe;
  recipe.batch_size = images;
  recipe.precision = Precision::kFp32;
  recipe.optimizer = Optimizer::kSgd;  // which keeps no state
  recipe.rank = whole_batch(job);      // for dropout masks that no GPU has
  return recipe;
}

}  // namespace

int images_for_cores(int batch_size, int gpus, double rate_of_one_gpu, double rate_of_cores) {
  const double share = rate_of_cores / (rate_of_cores + gpus * rate_of_one_gpu);
  return std::clamp(static_cast<int>(std::floor(share * batch_size)), 1, batch_size - 1);
}

CpuShare::CpuShare(const Job& job, const std::vector<int>& cpus, int images)
    : session_(job.graph, recipe_of(job, images),
               {.pools = {cpus}, .memory_limit = available_memory(), .updates = false}),
      share_(1.0 * images / whole_batch(job)) {
  session_.initialise();
  session_.write_batch(
      synthetic_batch(job.graph, images, job.recipe.seed, whole_batch(job) - images));
}

gpu::HostTrainer CpuShare::as_host_trainer() {
  return {.parameters = session_.flat_parameters(),
          .gradients = session_.flat_gradients(),
          .positions =
              [this](int id) {
                const std::lock_guard lock(mutex_);
                return session_.flat_positions(id);
              },
          .share = share_,
          .wait = [this] { loss(); }};
}

void CpuShare::start_step() {
  loss_ = std::async(std::launch::async, [this] { return session_.step(); });
}

}  // namespace cnnbench
