#include "worker/workloads/probes/probes.hpp"

#include "base/affinity.hpp"
#include "worker/workloads/description.hpp"

namespace cnnbench {
namespace {

class RepeatedWork final : public ProbeWorkload {
 public:
  RepeatedWork(ProbeWork work, Facts device)
      : ProbeWorkload(std::move(device)), work_(std::move(work)) {}

  Step step() override { return {work_.time(times_), 1}; }

  void end_timing(const Totals& /*totals*/, Event& end) override {
    work_.check();
    end.probe = {work_.amount * times_, work_.bytes};
  }

  std::vector<std::vector<int>> read_affinity() override {
    return work_.read_affinity ? work_.read_affinity() : ProbeWorkload::read_affinity();
  }

 private:
  ProbeWork work_;
  int times_ = times_for_a_step(work_.time);
};

}  // namespace

int times_for_a_step(const std::function<double(int)>& time) {
  constexpr double kMostTimes = 1000;
  const double first = time(1);
  return static_cast<int>(
      std::min(kMostTimes, std::ceil(kLeastProbeSeconds / std::min(first, time(1)))));
}

Facts ProbeWorkload::describe() const {
  Facts engine = describe_engine({}, {});
  engine.update(device_);
  return engine;
}

std::vector<std::vector<int>> ProbeWorkload::read_affinity() { return {cpus_of_this_thread()}; }

std::unique_ptr<Workload> make_probe(ProbeWork work, Facts device) {
  device.update(work.facts);
  return std::make_unique<RepeatedWork>(std::move(work), std::move(device));
}

}  // namespace cnnbench
