// What the chosen kernels do together, on whole networks.
#include "engine/backends/cases.hpp"
#include "engine/models/catalogue.hpp"
#include "engine/plan/cost.hpp"

namespace cnnbench::testing {
namespace {

TEST(Selection, LibraryKernelsStayInTheLibrary) {
  const Graph graph = with_dense_head({8, 8, 16}, [](Builder& net, Tensor x) {
    return net.dense(net.flatten(net.conv(x, 16, 3)), 32);
  });
  for (const Kernels kernels : {Kernels::kTuned, Kernels::kLibrary}) {
    const cpu::CpuSession session(graph, {.kernels = kernels}, {pools(1, 1)});
    for (const int call : {0, 1}) {
      EXPECT_EQ(session.kernel(call).implementation().starts_with("onednn"),
                kernels == Kernels::kLibrary);
    }
  }
}

TEST(Selection, WorkDividesEvenlyOver128Threads) {
  constexpr double kFlopsPerByte = 10;
  int checked = 0;
  for (const char* model : {"alexnet", "vgg11", "vgg19", "resnet50", "inception3"}) {
    const cpu::CpuSession session(find_model(model).build(), {}, {pools(1, 128)});
    const Plan& plan = session.plan();
    const auto cost = [&](const Call& call) {
      return flops(plan, call) + kFlopsPerByte * bytes_moved(plan, call);
    };
    double step = 0;
    for (const Call& call : plan.calls) step += cost(call);
    for (int id = 0; id < std::ssize(plan.calls); ++id) {
      const Call& call = plan.calls[id];
      const std::optional<double> imbalance = session.kernel(id).imbalance();
      // Half of the promised 1%, since the cost is an estimate.
      if (!imbalance || cost(call) < 0.005 * step) continue;
      EXPECT_LE(*imbalance, 1.25) << model << " node " << call.node << " " << call.kind();
      ++checked;
    }
  }
  EXPECT_GT(checked, 150);
}

TEST(Selection, TheLossFollowsTheLibrarysForFiveSteps) {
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
