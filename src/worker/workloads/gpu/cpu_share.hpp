#pragma once

#include <future>

#include "engine/backends/cpu/cpu_session.hpp"
#include "engine/backends/gpu/host_trainer.hpp"
#include "worker/protocol/job.hpp"

namespace cnnbench {

/// How many of each GPU's images go to the cores, so that both finish together. At least one does,
/// or the cell would not be hybrid.
int images_for_cores(int batch_size, int gpus, double rate_of_one_gpu, double rate_of_cores);

/// The spare cores of a hybrid job. They train the last images of its batch, in fp32.
class CpuShare {
 public:
  CpuShare(const Job& job, const std::vector<int>& cpus, int images);

  int images() const { return session_.plan().recipe.batch_size; }
  Session& session() { return session_; }
  double share() const { return share_; }
  gpu::HostTrainer as_host_trainer();

  void start_step();
  /// Waits for the step, from any number of threads.
  double loss() const { return std::shared_future(loss_).get(); }

 private:
  cpu::CpuSession session_;
  double share_;
  std::mutex mutex_;
  std::shared_future<double> loss_;
};

}  // namespace cnnbench
