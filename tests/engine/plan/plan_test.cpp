#include "engine/plan/plan.hpp"

#include <gtest/gtest.h>

#include <set>

#include <span>
#include "engine/graph/builder.hpp"
#include "engine/models/catalogue.hpp"
#include "engine/plan/cost.hpp"

namespace cnnbench {
namespace {

bool overlap(const Plan& plan, int a, int b) {
  const std::int64_t first = plan.buffers[a].offset;
  const std::int64_t second = plan.buffers[b].offset;
  return first < second + plan.bytes(b) && second < first + plan.bytes(a);
}

/// Runs the lanes of each stage in one order, and follows which buffers still hold their values.
void check_reads(const Plan& plan, bool reversed) {
  std::set<int> intact{plan.images};
  std::size_t count = 0;
  for (Stage stage : plan.stages) {
    if (reversed) std::ranges::reverse(stage.lanes);
    for (const Lane& lane : stage.lanes) {
      for (const int id : lane) {
        ++count;
        for (const int buffer : plan.calls[id].reads()) {
          ASSERT_TRUE(intact.contains(buffer)) << "operation " << id << " reads " << buffer;
        }
        for (const int buffer : plan.calls[id].writes()) {
          ASSERT_LE(plan.buffers[buffer].offset + plan.bytes(buffer), plan.arena_bytes);
          std::erase_if(intact, [&](int other) { return overlap(plan, buffer, other); });
          intact.insert(buffer);
        }
      }
    }
  }
  EXPECT_TRUE(intact.contains(plan.images));
  EXPECT_EQ(count, plan.calls.size());
}

TEST(Plan, NoOperationReadsABufferThatIsOverwrittenOrUnwritten) {
  for (const Model& model : all_models()) {
    for (const int pools : {1, 2, 4}) {
      SCOPED_TRACE(fmt::format("{} on {} pools", model.name, pools));
      const Plan plan = make_plan(model.build(), {}, {.pools = pools});
      check_reads(plan, false);
      check_reads(plan, true);
    }
  }
}

TEST(Plan, PoolsShareInceptionsBranches) {
  const Plan plan = make_plan(find_model("inception3").build(), {}, {.pools = 2});
  std::size_t side_by_side = 0;
  for (const Stage& stage : plan.stages) {
    if (stage.lanes.size() == 2) side_by_side += stage.lanes[0].size() + stage.lanes[1].size();
  }
  EXPECT_GT(side_by_side, plan.calls.size() / 2);
}

TEST(Plan, RefusesAnOperationThatItHasNoRuleFor) {
  Graph graph = find_model("lenet").build();
  const Op bare{.name = "bare"};
  graph.nodes[2].op = &bare;
  EXPECT_THROW(make_plan(graph, {}, {}), Error);
}

TEST(Plan, ReusesMemory) {
  const Graph graph = find_model("resnet50").build();
  const Plan training = make_plan(graph, {}, {});
  std::int64_t total = 0;
  for (int buffer = 0; buffer < std::ssize(training.buffers); ++buffer)
    total += training.bytes(buffer);
  EXPECT_LT(training.arena_bytes, total / 2);
  EXPECT_LT(make_plan(graph, {.mode = Mode::kForward}, {}).arena_bytes, training.arena_bytes / 5);
}

TEST(Plan, RecomputesBatchNormsToSaveMemory) {
  EXPECT_LT(make_plan(find_model("resnet50").build(), {}, {}).arena_bytes, 1900 << 20);
}

TEST(Plan, FusesEveryReluAndAddOfAResNet) {
  const Plan plan = make_plan(find_model("resnet50").build(), {.mode = Mode::kForward}, {});
  EXPECT_EQ(std::ranges::count(plan.calls, "sum", &Call::kind), 0);
  EXPECT_EQ(std::ranges::count(plan.calls, "norm", &Call::kind), 53);
}

TEST(Plan, KeepsWhatALaggingWeightGradientReads) {
  constexpr int kLag = 3;
  const Plan plan = make_plan(find_model("resnet18").build(), {}, {.weight_gradient_lag = kLag});
  for (std::size_t id = 0; id + kLag < plan.calls.size(); ++id) {
    if (plan.calls[id].pass != Pass::kWeightGradient) continue;
    for (const Call& later : std::span(plan.calls).subspan(id + 1, kLag)) {
      for (const int read : plan.calls[id].reads()) {
        for (const int written : later.writes()) ASSERT_FALSE(overlap(plan, read, written)) << id;
      }
    }
  }
}

TEST(Plan, RecomputesNoNormBeforeItsStatisticsExist) {
  for (const int pools : {2, 4}) {
    Builder net("two norms", {8, 8, 16});
    Tensor x = net.input();
    for (int layer = 0; layer < 2; ++layer) x = net.relu(net.batch_norm(net.conv(x, 16, 1), {}));
    net.dense(net.flatten(x), 5);
    const Plan plan = make_plan(net.graph(), {}, {.pools = pools});
    std::set<int> earlier;
    int recomputed = 0;
    for (const Stage& stage : plan.stages) {
      const std::set<int> before_stage = earlier;
      for (const Lane& lane : stage.lanes) {
        std::set<int> known = before_stage;
        for (const int id : lane) {
          const Call& call = plan.calls[id];
          if (call.kind() == "norm") known.insert(call.node);
          if (call.kind() != "norm_replay") continue;
          ++recomputed;
          EXPECT_TRUE(known.contains(call.node)) << "node " << call.node;
        }
        earlier.merge(known);
      }
    }
    EXPECT_EQ(recomputed, 2);
  }
}

TEST(Plan, FusesNoReluIntoAnOutputThatAnotherNodeReads) {
  Builder net("fork", {8, 8, 16});
  const Tensor plain = net.conv(net.input(), 16, 1);
  net.dense(net.flatten(net.add(net.relu(plain), plain)), 5);
  const Plan plan = make_plan(net.graph(), {.mode = Mode::kForward}, {});
  EXPECT_FALSE(plan.calls.at(0).relu);
  EXPECT_TRUE(plan.calls.at(1).relu);
}

TEST(Plan, CountsAReadAndAWriteOfEachOptimizerState) {
  const Graph graph = find_model("lenet").build();
  for (const auto& [optimizer, passes] : {std::pair{Optimizer::kSgd, 3}, {Optimizer::kAdam, 7}}) {
    const Plan plan = make_plan(graph, {.optimizer = optimizer}, {});
    EXPECT_EQ(bytes_moved(plan, plan.calls.back()), 4.0 * passes * count_trainable(graph));
  }
}

}  // namespace
}  // namespace cnnbench
