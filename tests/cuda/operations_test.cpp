// Every operation on the CUDA backend, element by element against float64 loops on the CPU.
#include "cuda/gpu.hpp"
#include "engine/backends/gpu/algorithm_finder.hpp"
#include "engine/backends/gpu/platform/fusions.hpp"

namespace cnnbench::testing {
namespace {

class Operations : public ::testing::TestWithParam<Case> {};

Compared gpu_beside_reference(const Graph& graph, const Recipe& recipe, bool inspect = true) {
  gpu::GpuSession session(graph, recipe, {.inspect = inspect});
  return step_beside_reference(session);
}

::testing::AssertionResult matches_reference(const Graph& graph, const Recipe& recipe,
                                             Tolerance tolerance = {3e-4}) {
  return agrees(gpu_beside_reference(graph, recipe), tolerance);
}

TEST_P(Operations, MatchTheReferenceInFp32) {
  for (const Shape image : {Shape{9, 7, 3}, Shape{7, 11, 5}, Shape{13, 10, 40}}) {
    const Setting order("STAND_IN_ORDER", image.channels == 5 ? "early" : "late");
    EXPECT_TRUE(matches_reference(with_dense_head(image, GetParam().layers),
                                  {.batch_size = 3, .learning_rate = 0.1}))
        << image.channels << " channels";
  }
}

TEST_P(Operations, MatchTheReferenceWithLibraryKernelsAndInInference) {
  const Graph graph = with_dense_head({11, 9, 16}, GetParam().layers);
  EXPECT_TRUE(matches_reference(
      graph, {.batch_size = 5, .kernels = Kernels::kLibrary, .learning_rate = 0.1}));
  EXPECT_TRUE(matches_reference(graph, {.batch_size = 5, .mode = Mode::kForward}));
}

TEST_P(Operations, StayWithinRoundingInLowerPrecisions) {
  for (const auto& [precision, image] : {std::pair{Precision::kTf32, Shape{9, 8, 16}},
                                         {Precision::kFp16, Shape{9, 8, 3}},
                                         {Precision::kBf16, Shape{9, 8, 20}}}) {
    if (!can_compute(precision)) continue;
    const Graph graph = with_dense_head(image, GetParam().layers);
    EXPECT_TRUE(within_rounding(
        gpu_beside_reference(graph, {.batch_size = 8, .precision = precision}), precision))
        << name_of(precision);
  }
}

TEST_P(Operations, StayWithinRoundingWithLibraryKernelsInSixteenBits) {
  const Graph graph = with_dense_head({12, 10, 16}, GetParam().layers);
  const Recipe recipe{
      .batch_size = 8,
      .precision = can_compute(Precision::kBf16) ? Precision::kBf16 : Precision::kFp16,
      .kernels = Kernels::kLibrary};
  EXPECT_TRUE(within_rounding(gpu_beside_reference(graph, recipe), recipe.precision));
}

// Without the images' gradient, a thin first convolution is unfolded.
TEST_P(Operations, StayWithinRoundingAsTheFirstLayerInFp16) {
  const Graph graph = with_dense_head({12, 9, 3}, GetParam().layers);
  const Recipe recipe{.batch_size = 8, .precision = Precision::kFp16};
  EXPECT_TRUE(within_rounding(gpu_beside_reference(graph, recipe, false), recipe.precision));
}

INSTANTIATE_TEST_SUITE_P(Gpu, Operations, ::testing::ValuesIn(all_cases()), case_name);

// Sums over many blocks, and several rows for each thread.
TEST(LargeOperations, MatchTheReference) {
  for (const auto& [name, image] : {std::pair{"residual", Shape{56, 56, 72}},
                                    {"add_relu", Shape{17, 17, 768}},
                                    {"concat", Shape{35, 35, 64}},
                                    {"max_pool_3x3_same", Shape{56, 56, 64}}}) {
    const Graph graph = with_dense_head(image, find_case(name).layers);
    EXPECT_TRUE(matches_reference(graph, {.batch_size = 16}, {1e-3})) << name;
  }
}

TEST(LargeOperations, KeepFp32StrictInEveryProduct) {
  const Graph graph = with_dense_head({14, 14, 256}, [](Builder& net, Tensor x) {
    return net.dense(net.flatten(net.conv(net.conv(x, 128, 3), 64, 1)), 256);
  });
  const Recipe recipe{.batch_size = 16};
  const Outcome wanted = reference_outcome(graph, recipe);
  // TF32 would be off by 3e-4.
  for (const auto& [name, values] : gpu_outcome(graph, recipe))
    EXPECT_LT(relative_l2(values, wanted.at(name)), 4e-5) << name;
}

// Whichever algorithm wins the timing must be right. Uneven padding is where cuDNN's fail.
TEST(UnevenOperations, AreRightOnEveryEngineThatIsNotOutvoted) {
  for (const auto& [precision, image, size] : {std::tuple{Precision::kTf32, Shape{9, 8, 16}, 3},
                                               {Precision::kFp32, Shape{32, 32, 3}, 7},
                                               {Precision::kFp16, Shape{14, 14, 64}, 3}}) {
    if (!can_compute(precision)) continue;
    const Graph graph = with_dense_head(image, convolution(16, size, 2));
    const Recipe recipe{.batch_size = 8, .precision = precision};
    const Outcome wanted = reference_outcome(graph, recipe);
    const gpu::GpuSession tuned(graph, recipe, {.inspect = true});
    const gpu::Queue queue(precision, false);
    gpu::AlgorithmFinder algorithms(queue, {precision, 1 << 26});
    for (const Pass pass : {Pass::kInputGradient, Pass::kWeightGradient}) {
      const gpu::Fusion fusion = gpu::convolution(tuned.plan(), tuned.plan().calls[0], pass);
      for (const gpu::Algorithm& algorithm : algorithms.find(fusion, 12)) {
        gpu::Choices choices = tuned.choices();
        choices.at(fusion.key) = algorithm.name;
        gpu::GpuSession forced(graph, recipe, {.inspect = true, .choices = choices});
        forced.initialise();
        const std::string name = algorithm.name + " for " + fusion.key;
        const bool outvoted = std::ranges::count(tuned.wrong_algorithms(), name) > 0;
        EXPECT_EQ(static_cast<bool>(agrees(step_outcome(forced), wanted, {0.02})), !outvoted)
            << name;
        if (outvoted) std::cout << "outvoted in " << name_of(precision) << ": " << name << '\n';
      }
    }
  }
}

TEST(NormOperations, KeepTheVarianceWhenTheMeanDwarfsTheSpread) {
  const Graph graph =
      with_dense_head({8, 8, 8}, [](Builder& net, Tensor x) { return net.batch_norm(x, {}); });
  Batch batch = synthetic_batch(graph, 32, 0);
  for (float& value : batch.images) value += 1000;
  const auto reference = reference_session(graph, {});
  gpu::GpuSession session(graph, {}, {.inspect = true});
  session.initialise();
  session.write_batch(batch);
  reference->write_batch(batch);
  EXPECT_TRUE(agrees(step_outcome(session), step_outcome(*reference), {2e-3}));
}

}  // namespace
}  // namespace cnnbench::testing
