// Real cuDNN plans the models' graphs for cards that are not there.
#include "cuda/gpu.hpp"
#include "engine/backends/gpu/algorithm_finder.hpp"
#include "engine/backends/gpu/platform/fusions.hpp"
#include "engine/models/catalogue.hpp"
#include "engine/plan/cost.hpp"

namespace cnnbench::testing {
namespace {

class Planning : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!is_simulated()) GTEST_SKIP() << "needs the stand-in";
  }

  static Plan plan_of(const Model& model, Precision precision) {
    const Recipe recipe{.precision = precision, .kernels = Kernels::kLibrary};
    return make_plan(model.build(), recipe, gpu::plan_options(recipe, false));
  }

  static constexpr std::int64_t kBudget = std::int64_t{2} << 30U;
  Setting card_{"STAND_IN_GPU", GetParam()};
};

TEST_P(Planning, FindsEnginesForEveryConvolution) {
  for (const Precision precision :
       {Precision::kFp32, Precision::kTf32, Precision::kBf16, Precision::kFp16}) {
    const gpu::Queue queue(precision, false);
    gpu::AlgorithmFinder algorithms(queue, {precision, kBudget});
    for (const Model& model : all_models()) {
      const Plan plan = plan_of(model, precision);
      for (const Call& call : plan.calls) {
        if (flops(plan, call) == 0 || plan.graph.nodes[call.node].is("dense")) continue;
        const gpu::Fusion fusion = gpu::convolution(plan, plan.linear_call(call.node), call.pass);
        EXPECT_FALSE(algorithms.find(fusion, 1).empty()) << name_of(precision) << " " << fusion.key;
      }
    }
  }
}

// Each takes a second to compile, so each card gets one precision, and of layers that differ only
// in size, each model's first and last. For an A100 cuDNN has no backward pooling in fp32, where
// our own kernels serve.
TEST_P(Planning, FindsEnginesForNormsAndPools) {
  const bool hopper = GetParam() == std::string("H100");
  const Precision precision = hopper ? Precision::kBf16 : Precision::kFp16;
  const gpu::Queue queue(precision, false);
  gpu::AlgorithmFinder algorithms(queue, {precision, kBudget});
  for (const char* name : {"resnet50", "inception3"}) {
    const Plan plan = plan_of(find_model(name), precision);
    std::map<std::tuple<const Op*, bool, std::size_t, int, int>, std::vector<Call>> alike;
    for (const Call& call : plan.calls) {
      if (call.kind() != "norm" && call.kind() != "max_pool" && call.kind() != "avg_pool") continue;
      const Node& node = plan.graph.nodes[call.node];
      alike[{call.op, call.relu, call.inputs.size(), node.window.taps(), node.window.rows.stride}]
          .push_back(call);
    }
    EXPECT_GE(alike.size(), 4U);
    for (const auto& [form, layers] : alike) {
      for (const Call& call : {layers.front(), layers.back()}) {
        for (const gpu::Fusion& fusion :
             call.is("batch_norm")
                 ? std::array{gpu::norm(plan, call), gpu::norm_gradient(plan, call)}
                 : std::array{gpu::pooling(plan, call), gpu::pooling_gradient(plan, call)})
          EXPECT_FALSE(algorithms.find(fusion, 1).empty()) << fusion.key;
      }
    }
  }
}

TEST_P(Planning, RefusesAnOutputOfTheWrongSize) {
  const gpu::Queue queue(Precision::kFp16, false);
  Plan plan = plan_of(find_model("lenet"), Precision::kFp16);
  const Call& call = plan.calls.at(0);
  ++plan.buffers[call.output].shape.height;
  EXPECT_THROW(gpu::convolution(plan, call, call.pass), Error);
}

INSTANTIATE_TEST_SUITE_P(Cudnn, Planning, ::testing::Values("A100", "H100"),
                         [](const auto& entry) { return entry.param; });

}  // namespace
}  // namespace cnnbench::testing
