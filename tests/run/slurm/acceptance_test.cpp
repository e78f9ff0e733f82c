#include "run/slurm/acceptance.hpp"

#include <gmock/gmock.h>

#include <random>

namespace cnnbench {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

NodeRecord node(const std::string& name, const std::vector<double>& rates, const char* cpu = "A") {
  const Result result{
      .model = "resnet50", .cpu = cpu, .status = Status::kOk, .cell = "c", .rates = rates};
  return {name, "", {28, 1, 1}, {result}};
}

TEST(Acceptance, FlagsExactlyTheSlowNodesOfAThousand) {
  for (int seed = 0; seed < 10; ++seed) {
    std::mt19937_64 random(seed);
    std::normal_distribution<double> noise(1, 0.02);
    std::vector<NodeRecord> nodes;
    for (int id = 0; id < 1000; ++id) {
      const bool older = id % 4 == 0;
      const double rate = (older ? 50 : 100) * (id == 7 || id == 400 || id == 999 ? 0.85 : 1);
      nodes.push_back(node(std::to_string(id), {rate * noise(random), rate * noise(random)},
                           older ? "old" : "new"));
    }
    std::vector<std::string> failed;
    for (const NodeVerdict& verdict : judge_nodes(nodes, {})) {
      if (verdict.verdict != "pass") failed.push_back(verdict.name);
    }
    EXPECT_THAT(failed, ElementsAre("7", "400", "999"));
  }
}

TEST(Acceptance, OneBadRunIsNotConfirmed) {
  EXPECT_EQ(judge_nodes({node("a", {60, 99}), node("b", {100, 100}), node("c", {100, 100})}, {})[0]
                .verdict,
            "pass");
}

TEST(Acceptance, ExpectationsCatchWhatAllNodesShare) {
  const std::vector nodes{node("a", {100, 100}), NodeRecord{"b", "drained"}};
  EXPECT_EQ(judge_nodes(nodes, {28, 1, {{"resnet50", 90}}})[0].verdict, "pass");
  EXPECT_THAT(judge_nodes(nodes, {28, 2})[0].reason, HasSubstr("1 gpus, not 2"));
  EXPECT_EQ(judge_nodes(nodes, {28, 1, {{"resnet50", 900}}})[0].verdict, "fail");
  EXPECT_EQ(judge_nodes(nodes, {})[1].verdict, "not run");
}

TEST(Acceptance, GpusMustShowOnTheNodeOrHaveTrained) {
  const Expectations two{.gpus = 2};
  EXPECT_THAT(missed_expectations({28, 2, 0}, {}, two), ElementsAre(HasSubstr("0 gpus, not 2")));
  EXPECT_THAT(missed_expectations({28, 1, 2}, {}, two), ElementsAre(HasSubstr("1 gpus, not 2")));
  Result trained = node("a", {1}).results[0];
  trained.device = "gpu";
  trained.device_count = 2;
  trained.engine = "pytorch";
  EXPECT_THAT(missed_expectations({28, 2, 1}, {trained}, two), ElementsAre());
  trained.engine = "command";
  EXPECT_THAT(missed_expectations({28, 2, 1}, {trained}, two), ElementsAre(HasSubstr("1 gpus")));
}

TEST(Acceptance, DrawsItsLineAtEightPercentBelowThePeers) {
  const auto verdicts = judge_nodes(
      {node("a", {91.9}), node("b", {92.1}), node("c", {100}), node("d", {100}), node("e", {120})},
      {});
  EXPECT_EQ(verdicts[0].verdict, "fail");
  EXPECT_EQ(verdicts[1].verdict, "pass");
}

TEST(Acceptance, CountsOnlyANodesShareOfACellsGpus) {
  Result trained = node("a", {1}).results[0];
  trained.device = "gpu";
  trained.device_count = 2;
  trained.nodes = 2;
  trained.engine = "native";
  EXPECT_THAT(missed_expectations({28, 1, 1}, {trained}, {.gpus = 2}),
              ElementsAre(HasSubstr("1 gpus")));
}

}  // namespace
}  // namespace cnnbench
