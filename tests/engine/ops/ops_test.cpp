#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "engine/backends/comparison.hpp"
#include "engine/graph/graph_json.hpp"
#include "engine/ops/common/definition.hpp"

namespace cnnbench::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Three operations that the source does not have, defined as a file of engine/ops would.
const RegisteredOp kTestTokens({.name = "test_tokens",
                                .inputs = 0,
                                .attributes = {{"length", Attribute::kCount, 1}},
                                .infer = [](const Graph&, const Node& node) {
                                  const auto length = static_cast<int>(node.attribute("length"));
                                  return TensorType{{1, 1, length}, 2, ElementType::kInt32};
                                }});

const RegisteredOp kTestEmbedding({.name = "test_embedding",
                                   .reads = ElementType::kInt32,
                                   .infer = [](const Graph& graph, const Node& node) {
                                     return TensorType{{1, graph.input_shape(node).channels, 8}, 3};
                                   }});

const RegisteredOp kTestSquare({.name = "test_square",
                                .forward = [](ops::State& state, const Call& call) {
                                  state.assign(call, [&](auto i, auto) {
                                    return std::pow(state.buffers[call.inputs[0]][i], 2);
                                  });
                                }});

/// Each of `later` reads the node before it, unless it says otherwise.
Graph from_tokens(const Json& length, const std::vector<Json>& later) {
  Json nodes{{{"op", "test_tokens"}, {"inputs", Json::array()}, {"length", length}}};
  for (Json node : later) {
    node.emplace("inputs", Json::array({nodes.size() - 1}));
    nodes.push_back(node);
  }
  return graph_from_json({{"nodes", nodes}}, "tokens");
}

Json named(const char* op) { return {{"op", op}}; }

TEST(Ops, GiveTheirOutputsARank) {
  Builder net("ranks", {4, 4, 3});
  const Tensor image = net.relu(net.conv(net.input(), 8, 3));
  EXPECT_EQ(image.shape.rank, 4);
  EXPECT_EQ(net.max_pool(image, 4, 1).shape.rank, 4);
  EXPECT_EQ(net.global_avg_pool(image).shape.rank, 2);
  EXPECT_EQ(net.flatten(image).shape.rank, 2);
  EXPECT_EQ(net.relu(net.dense(net.max_pool(image, 4, 1), 5)).shape.rank, 2);
  EXPECT_EQ(net.conv(net.global_avg_pool(image), 5, 1).shape.rank, 4);
}

TEST(Ops, CarryTokensAndSequences) {
  const Graph graph =
      from_tokens(5, {named("test_embedding"), named("gelu"), named("global_avg_pool")});
  EXPECT_EQ(graph.nodes[0].output.element, ElementType::kInt32);
  EXPECT_TRUE(graph.nodes[2].output.is_sequence());
  EXPECT_EQ(graph_to_json(graph)["nodes"][0]["length"].dump(), "5");
}

TEST(Ops, RefuseATensorOfAnotherTypeOrRank) {
  const auto refuses = [](const Json& length, const std::vector<Json>& later, const char* message) {
    EXPECT_THAT([&] { from_tokens(length, later); }, ThrowsMessage<InputError>(HasSubstr(message)));
  };
  const Json embedding = named("test_embedding");
  refuses(2.5, {}, "\"length\" must be a whole number from 1");
  refuses(5, {named("relu")}, "node 1 (relu): input 0 has the wrong type of element");
  refuses(5, {embedding, embedding}, "input 1 has the wrong type of element");
  // A sequence of one position has the extents of a vector, so only its rank tells them apart.
  refuses(1, {embedding}, "must give a flat vector");
  refuses(1, {embedding, {{"op", "dense"}, {"bias", true}, {"output", {1, 1, 2}}}},
          "its input must be flat");
  refuses(1,
          {embedding,
           {{"op", "avg_pool"}, {"kernel", {1, 1}}, {"stride", {1, 1}}, {"pad", {0, 0, 0, 0}}}},
          "its input must be an image");
  for (const char* op : {"add", "concat"})
    refuses(1, {embedding, named("global_avg_pool"), {{"op", op}, {"inputs", {1, 2}}}},
            "its inputs differ");
}

TEST(Ops, ThePlannersOwnAreNotForGraphFiles) {
  for (const char* op : {"loss", "update", "unfold"})
    EXPECT_THAT([&] { from_tokens(1, {named(op)}); },
                ThrowsMessage<InputError>(HasSubstr("unknown operation")));
}

TEST(Ops, AMisspeltNameInTheSourceThrows) { EXPECT_THROW(Node{find_op("conv")}.is("cnv"), Error); }

TEST(Ops, WhatIsMissingIsNamed) {
  const Graph graph = with_dense_head(
      {1, 1, 4}, [](Builder& net, Tensor x) { return net.apply("test_square", {x}); });
  const Recipe forward{.mode = Mode::kForward};
  EXPECT_GT(reference_session(graph, forward)->step(), 0);
  EXPECT_THAT([&] { make_plan(graph, {}, {}); },
              ThrowsMessage<Error>("test_square has no gradient"));
  EXPECT_THAT([&] { const cpu::CpuSession session(graph, forward, {pools(1, 1)}); },
              ThrowsMessage<UnavailableError>("the CPU backend has no test_square"));
}

TEST(Ops, KeepTheKindsThatProfilesStore) {
  Builder net("kinds", {8, 8, 3});
  Tensor x = net.relu(net.batch_norm(net.conv(net.input(), 8, 3), {}));
  x = net.concat({net.depthwise_conv(x, 3, 1), net.activate("silu", x)});
  x = net.stochastic_depth(net.relu(net.dropout(x)), 0.5);
  net.dense(net.global_avg_pool(net.max_pool(x, 2, 2)), 5);
  std::set<std::string> kinds;
  for (const Call& call : make_plan(net.graph(), {}, {}).calls) kinds.insert(call.kind());
  EXPECT_EQ(
      join({kinds.begin(), kinds.end()}, " "),
      "activation activation_gradient avg_pool avg_pool_gradient concat conv "
      "conv_weight_gradient dense dense_input_gradient dense_weight_gradient depthwise_conv "
      "depthwise_conv_input_gradient depthwise_conv_weight_gradient dropout gate loss max_pool "
      "max_pool_gradient norm norm_gradient norm_replay slice stochastic_depth sum update");
}

}  // namespace
}  // namespace cnnbench::testing
