#include "worker/input_trainer.hpp"

#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "worker/cpu_trainer.hpp"
#include "worker/workloads/description.hpp"
#include "worker/workloads/feed.hpp"

namespace cnnbench {
namespace {

class InputTrainer final : public Trainer {
 public:
  explicit InputTrainer(const Job& job) : ranks_(join_job(job)), feed_(job) { feed_.start(1); }

  Json describe() const override { return describe_engine({}, {}); }

  // The readers work between steps too, so that time counts.
  Step step() override {
    feed_.pipeline(0).take();
    feed_.pipeline(0).release();
    const double start = std::exchange(last_end_, monotonic_seconds());
    return {0, last_end_ - start};
  }

  void sum_over_processes(std::span<double> values) override {
    const double start = monotonic_seconds();
    ranks_->sum(values);
    last_end_ += monotonic_seconds() - start;  // which the caller counts
  }
  void for_each_share(const std::function<void(const Share&)>& /*visit*/) override {
    throw Error("mode input has no gradients");
  }
  std::vector<std::vector<int>> read_affinity() override { return {}; }
  void begin_timing() override { feed_.begin_timing(); }
  Json end_timing() override { return {{"input", feed_.end_timing()}}; }
  Json profile() override { return Json::array(); }
  std::optional<Checkpoint> checkpoint() override { return std::nullopt; }

 private:
  std::unique_ptr<Communicator> ranks_;
  Feed feed_;
  double last_end_ = monotonic_seconds();
};

}  // namespace

std::unique_ptr<Trainer> make_input_trainer(const Job& job) {
  return std::make_unique<InputTrainer>(job);
}

}  // namespace cnnbench
