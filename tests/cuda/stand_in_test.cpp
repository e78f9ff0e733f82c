// The stand-in is worth only what it catches, so each test here plants a fault.
#include <gmock/gmock.h>

#include "cuda/gpu.hpp"
#include "engine/backends/gpu/algorithm_finder.hpp"
#include "engine/backends/gpu/platform/fusions.hpp"

namespace cnnbench::testing {
namespace {

class StandIn : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!is_simulated()) GTEST_SKIP() << "needs the stand-in";
  }

  /// Whether a step is right, after `meddle` has had the session.
  bool is_right(const std::function<void(gpu::GpuSession&)>& meddle = [](auto&) {}) const {
    gpu::GpuSession session(graph_, recipe_, {.inspect = true});
    session.initialise();
    meddle(session);
    return agrees(step_outcome(session), reference_outcome(graph_, recipe_), {3e-4});
  }

  Graph graph_ = with_dense_head({12, 12, 16}, bottlenecks);
  Recipe recipe_{.batch_size = 3};
};

TEST_F(StandIn, CatchesAShortWorkspace) {
  recipe_.precision = Precision::kBf16;  // whose engines pad three channels in a workspace
  const Plan plan = make_plan(with_dense_head({32, 32, 3}, convolution(64, 7, 2)), recipe_,
                              gpu::plan_options(recipe_, false));
  gpu::Queue queue(recipe_.precision, false);
  const gpu::Memory memory(1 << 20);
  const gpu::Bindings bindings{{gpu::Slot::kX, memory.address()},
                               {gpu::Slot::kDy, memory.address()},
                               {gpu::Slot::kWeights, memory.address()}};
  gpu::AlgorithmFinder algorithms(queue, {recipe_.precision, 1 << 26});
  std::vector<gpu::Action> all;
  for (const Call& call : plan.calls) {
    if (!call.is_linear() || call.is_gradient()) continue;
    for (auto& action :
         algorithms.actions(gpu::convolution(plan, call, Pass::kWeightGradient), bindings, 2))
      all.push_back(action);
  }
  const gpu::Action action = std::ranges::max(all, {}, &gpu::Action::workspace_bytes);
  ASSERT_GT(action.workspace_bytes, 1);
  queue.resize_workspace(action.workspace_bytes);
  action.run(queue);
  EXPECT_NO_THROW(queue.resize_workspace(action.workspace_bytes - 1));
  action.run(queue);
  EXPECT_THROW(queue.stream().synchronise(), Error);
}

TEST_F(StandIn, CatchesAMissingStreamWait) {
  const Setting order("STAND_IN_ORDER", "early");
  EXPECT_TRUE(is_right());
  const Setting fault("STAND_IN_LOSE_WAITS", "yes");
  EXPECT_FALSE(is_right());
}

TEST_F(StandIn, CatchesABufferReusedTooEarly) {
  EXPECT_TRUE(is_right());
  // Weight gradients now run on for longer than the memory was planned for.
  EXPECT_FALSE(is_right(
      [](auto& session) { const_cast<Plan&>(session.plan()).options.weight_gradient_lag += 8; }));
}

TEST_F(StandIn, ShowsThatAnOldCardFallsBackAndSaysSo) {
  const Setting card("STAND_IN_GPU", "T4");
  recipe_.kernels = Kernels::kLibrary;
  EXPECT_TRUE(is_right([](auto& session) {
    const auto& calls = session.plan().calls;
    const auto norm = std::ranges::find(calls, "norm", &Call::kind) - calls.begin();
    EXPECT_THAT(session.implementation(norm), ::testing::HasSubstr("want of a cuDNN engine"));
  }));
}

}  // namespace
}  // namespace cnnbench::testing
