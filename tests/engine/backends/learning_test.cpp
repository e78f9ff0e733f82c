// Training over many steps.
#include <cmath>

#include "engine/backends/cases.hpp"
#include "engine/backends/transformer_cases.hpp"
#include "engine/models/catalogue.hpp"

namespace cnnbench::testing {
namespace {

std::vector<double> losses(const Graph& graph, const Recipe& recipe, int steps,
                           int pool_count = 1) {
  cpu::CpuSession session(graph, recipe, {pools(pool_count, 2 / pool_count)});
  session.initialise();
  std::vector<double> result(steps);
  for (double& loss : result) loss = session.step();
  EXPECT_TRUE(session.parameters_are_finite());
  return result;
}

TEST(Learning, ASmallNetworkLearnsASmallDataSet) {
  const Graph graph = with_dense_head({8, 8, 16}, bottlenecks);
  for (const auto& [optimizer, rate] : {std::pair{Optimizer::kSgd, 0.2},
                                        {Optimizer::kMomentum, 0.05},
                                        {Optimizer::kRmsProp, 0.05},
                                        {Optimizer::kAdam, 0.01}}) {
    cpu::CpuSession session(graph,
                            {.batch_size = 40, .optimizer = optimizer, .learning_rate = rate},
                            {.pools = pools(1, 2), .inspect = true});
    session.initialise();
    const std::vector<int> labels = synthetic_batch(graph, 40, 0).labels;
    const auto correct_after = [&](int steps) {
      for (int step = 0; step < steps; ++step) session.step();
      const std::vector<double> logits = session.read_buffer(session.plan().logits);
      int correct = 0;
      for (std::size_t image = 0; image < labels.size(); ++image) {
        const auto own = std::span(logits).subspan(5 * image, 5);
        correct += std::ranges::max_element(own) - own.begin() == labels[image] ? 1 : 0;
      }
      return correct;
    };
    EXPECT_LT(correct_after(1), 20) << name_of(optimizer);
    EXPECT_EQ(correct_after(100), 40) << name_of(optimizer);
  }
}

TEST(Learning, LenetStaysFiniteForAThousandSteps) {
  const std::vector<double> loss = losses(find_model("lenet").build(), {}, 1000);
  EXPECT_TRUE(std::ranges::all_of(loss, [](double value) { return std::isfinite(value); }));
  EXPECT_LT(loss.back(), loss.front() / 2);
}

TEST(Learning, ASeedAndAThreadCountGiveTheSameLossesTwice) {
  const Graph graph = with_dense_head({12, 12, 16}, [](Builder& net, Tensor x) {
    return net.dropout(bottlenecks(net, branches(net, x)));
  });
  for (const int pool_count : {1, 2}) {
    const std::vector<double> first = losses(graph, {.seed = 7}, 10, pool_count);
    EXPECT_EQ(first, losses(graph, {.seed = 7}, 10, pool_count));
    EXPECT_NE(first, losses(graph, {.seed = 8}, 10, pool_count));
  }
}

class EveryModel : public ::testing::TestWithParam<Model> {};

TEST_P(EveryModel, LowersItsLossInTwentySteps) {
  const Model& model = GetParam();
  // Some take no smaller images, and on them the last norms of Inception 4 see too few values.
  const std::map<std::string, int> sizes{{"alexnet", 71},
                                         {"overfeat", 71},
                                         {"googlenet", 193},
                                         {"inception3", 299},
                                         {"inception4", 299}};
  const int size =
      sizes.contains(model.name) ? sizes.at(model.name) : std::min(model.image_size, 48);
  // On four images, the noise of dropout hides the fall of the later models.
  Recipe recipe{.batch_size = 4, .dropout = model.has_table && model.name != "inception4"};
  // On small images these have such large gradients that the usual rate overshoots.
  if (model.name == "resnet101" || model.name == "resnet152") recipe.learning_rate = 1e-7;
  const std::vector<double> loss = losses(model.build(size), recipe, 20);
  EXPECT_TRUE(std::ranges::all_of(loss, [](double value) { return std::isfinite(value); }));
  EXPECT_LT(loss.back(), loss.front());
}

/// The transformers and CIFAR's networks differ only in their sizes, so small ones stand for them.
std::vector<Model> convolutional_models() {
  std::vector<Model> models = all_models();
  std::erase_if(models, [](const Model& model) {
    const bool deep_for_cifar =
        model.is_for_cifar && !model.name.starts_with("resnet20") && model.name != "densenet40_k12";
    return model.sequence_length > 0 || model.name.starts_with("vit_") || deep_for_cifar;
  });
  return models;
}

TEST(Learning, SmallTransformersMemoriseTheirBatch) {
  const Recipe recipe{.batch_size = 4, .optimizer = Optimizer::kAdamW, .learning_rate = 0.01};
  for (const Graph& graph : {small_gpt2(), small_bert(), small_vit()}) {
    const std::vector<double> loss = losses(graph, recipe, 100);
    EXPECT_LT(loss.back(), loss.front() / 10) << graph.name;
  }
}

INSTANTIATE_TEST_SUITE_P(Learning, EveryModel, ::testing::ValuesIn(convolutional_models()),
                         [](const auto& entry) {
                           std::string name = entry.param.name;
                           std::ranges::replace(name, '.', '_');
                           return name;
                         });

}  // namespace
}  // namespace cnnbench::testing
