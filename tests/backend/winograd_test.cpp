#include "backend/cpu/tiled/winograd.hpp"
#include "backend/cases.hpp"
#include "backend/cpu/tiled/division.hpp"
#include "models/catalogue.hpp"

namespace cnnbench::testing {
namespace {

using cpu::tiled::Tiling;

void check_every_tiling(Shape input, const Layers& layers, int threads) {
  const Graph graph = with_dense_head(input, layers);
  const Recipe recipe{.batch_size = 5};
  const Outcome wanted = reference_outcome(graph, recipe);
  const auto candidates =
      cpu::tiled::winograd_candidates(make_plan(graph, recipe, {}), 1, cpu::kChannelsLast);
  ASSERT_GE(candidates.size(), 2U);
  for (const Tiling& tiling : candidates) {
    const auto name =
        fmt::format("winograd F({}x{},", tiling.rows.outputs(), tiling.columns.outputs());
    cpu::CpuSession session(
        graph, recipe, {.pools = pools(1, threads), .inspect = true, .forced = {.tiling = tiling}});
    ASSERT_TRUE(session.kernel(0).implementation().starts_with(name));
    session.initialise();
    for (const auto& [tensor, values] : step_outcome(session)) {
      EXPECT_LT(relative_l2(values, wanted.at(tensor)), 1e-4) << name << " " << tensor;
    }
  }
}

TEST(Winograd, EveryTilingIsNearFloat64InEveryPass) {
  for (const Size kernel : {Size{3}, Size{5}, Size{1, 7}, Size{7, 1}, Size{1, 3}, Size{3, 1}}) {
    check_every_tiling({17, 19, 48}, convolution(80, kernel), 2);
    check_every_tiling({8, 9, 16}, convolution(32, kernel, 1, Padding::kValid), 5);
  }
}

TEST(Winograd, WeightsTooLargeToKeepAreTransformedInPieces) {
  check_every_tiling({26, 26, 272}, convolution(304, 3), 1);
}

TEST(Winograd, LibraryKernelsStayInTheLibrary) {
  const Graph graph = with_dense_head({8, 8, 16}, [](Builder& net, Tensor x) {
    return net.dense(net.flatten(net.conv(x, 16, 3)), 32);
  });
  for (const Kernels kernels : {Kernels::kTuned, Kernels::kLibrary}) {
    const cpu::CpuSession session(graph, {.kernels = kernels}, {pools(1, 1)});
    for (const int op : {0, 1}) {
      EXPECT_EQ(session.kernel(op).implementation().starts_with("onednn"),
                kernels == Kernels::kLibrary);
    }
  }
}

TEST(Winograd, WorkDividesEvenlyOver128Threads) {
  int checked = 0;
  for (const char* model : {"alexnet", "vgg19", "resnet50", "inception3"}) {
    const Plan plan = make_plan(find_model(model).build(), {}, {});
    for (const Operation& op : plan.operations) {
      const bool for_weights = op.kind == Kind::kLinearWeightGradient;
      if (op.kind != Kind::kLinear && op.kind != Kind::kLinearInputGradient && !for_weights)
        continue;
      const auto candidates = cpu::tiled::winograd_candidates(plan, op.node, cpu::kChannelsLast);
      if (candidates.empty()) continue;
      for (const int lanes : {8, 16}) {
        const Tiling tiling = cpu::tiled::choose_tiling(plan, op, candidates, lanes, 128);
        const auto whole = cpu::tiled::product_extents(plan, op, tiling, lanes);
        const cpu::tiled::Division division(whole, tiling.points(), lanes, for_weights, 128);
        std::int64_t most = 0;
        std::int64_t total = 0;
        for (int thread = 0; thread < division.parts.volume(); ++thread) {
          const auto [tiles, inputs, outputs] = division.part(thread);
          most = std::max(most, tiles.size() * inputs.size() * outputs.size());
          total += tiles.size() * inputs.size() * outputs.size();
        }
        EXPECT_EQ(total, whole.volume());
        // At 16 lanes a few small layers have only about three blocks for each thread.
        EXPECT_LE(most * 128.0, (lanes == 8 ? 1.25 : 1.31) * total)
            << model << " node " << op.node << " " << name_of(op.kind) << ", " << lanes << " lanes";
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 400);
}

TEST(Winograd, TheLossFollowsTheLibrarysForFiveSteps) {
  for (const auto& [model, batch] : {std::pair{"alexnet", 32}, {"resnet50", 4}}) {
    std::array<std::vector<double>, 2> losses;
    for (const Kernels kernels : {Kernels::kTuned, Kernels::kLibrary}) {
      cpu::CpuSession session(find_model(model).build(), {.batch_size = batch, .kernels = kernels},
                              {pools(1, 2)});
      session.initialise();
      for (int step = 0; step < 5; ++step)
        losses[static_cast<int>(kernels)].push_back(session.step());
    }
    for (int step = 0; step < 5; ++step)
      EXPECT_NEAR(losses[0][step] / losses[1][step], 1, 0.01) << model;
  }
}

}  // namespace
}  // namespace cnnbench::testing
