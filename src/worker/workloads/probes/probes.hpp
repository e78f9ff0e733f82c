#pragma once

#include "engine/collectives/fabric.hpp"
#include "worker/protocol/job.hpp"
#include "worker/workloads/workload.hpp"

// What the probes of CPUs and of GPUs share.
namespace cnnbench {

/// A step repeats its work until it takes so long.
constexpr double kLeastProbeSeconds = 0.02;

/// A probe of one process, as its device prepares it.
struct ProbeWork {
  double amount;       ///< the bytes or FLOPs of one time
  std::int64_t bytes;  ///< of one array
  /// Does the work so many times, and returns the seconds. It owns what it works on.
  std::function<double(int)> time;
  /// Throws if the result is wrong.
  std::function<void()> check = [] {};
  std::function<std::vector<std::vector<int>>()> read_affinity{};  ///< if not the calling thread's
  Facts facts{};
};

/// `device` is added to the engine's account of itself.
std::unique_ptr<Workload> make_probe(ProbeWork work, Facts device);
std::unique_ptr<Workload> make_all_reduce(std::unique_ptr<Fabric> fabric, std::int64_t bytes,
                                          Facts device);
std::unique_ptr<Workload> make_links(std::unique_ptr<Fabric> fabric, std::int64_t bytes,
                                     Facts device);

/// How many times make a step, for work whose first time may be slow.
int times_for_a_step(const std::function<double(int)>& time);

class ProbeWorkload : public Workload {
 public:
  explicit ProbeWorkload(Facts device, std::unique_ptr<Fabric> fabric = nullptr)
      : fabric_(std::move(fabric)), device_(std::move(device)) {}

  Facts describe() const override;
  void sum_over_processes(std::span<double> values) override { fabric_->sum(values); }
  std::vector<std::vector<int>> read_affinity() override;

 protected:
  Fabric& fabric() const { return *fabric_; }

 private:
  std::unique_ptr<Fabric> fabric_;
  Facts device_;
};

}  // namespace cnnbench
