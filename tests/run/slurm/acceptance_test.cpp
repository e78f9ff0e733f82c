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

Result probe_of(const char* name, const char* component, double rate) {
  return {.model = name,
          .cpu = "A",
          .status = Status::kOk,
          .cell = std::string(name) + component,
          .rate = rate,
          .unit = "GB/s",
          .component = component,
          .rates = {rate, rate}};
}

/// Four nodes, of which the first trains slowly.
std::vector<NodeRecord> probed_nodes() {
  std::vector<NodeRecord> nodes{node("a", {70, 70}), node("b", {100, 100}), node("c", {100, 100}),
                                node("d", {100, 100})};
  for (NodeRecord& own : nodes) {
    own.results.push_back(probe_of("memory_bandwidth", "NUMA node 0", 200));
    own.results.push_back(probe_of("memory_bandwidth", "NUMA node 1", 200));
    own.results.push_back({.model = "links", .status = Status::kUnavailable});
    own.health = {.checks = {{"infiniband", "mlx5_0 port 1", Health::kOk, "", 200},
                             {"infiniband", "mlx5_1 port 1", Health::kOk, "", 200},
                             {"edac", "the node", Health::kUnknown}}};
  }
  return nodes;
}

TEST(Acceptance, SaysWhichProbeExplainsASlowNode) {
  std::vector<NodeRecord> nodes = probed_nodes();
  EXPECT_THAT(judge_nodes(nodes, {})[0].reason, HasSubstr("no probe or health check explains it"));
  nodes[0].results[2] = probe_of("memory_bandwidth", "NUMA node 1", 120);
  const std::vector<NodeVerdict> verdicts = judge_nodes(nodes, {});
  EXPECT_THAT(verdicts[0].reason,
              HasSubstr("explained by memory_bandwidth of NUMA node 1 reached 60%"));
  EXPECT_THAT(verdicts[0].causes, ElementsAre("memory_bandwidth"));
  EXPECT_EQ(verdicts[1].verdict, "pass");
  // A node alone has no peers, but its NUMA nodes are each other's.
  EXPECT_THAT(judge_nodes({nodes[0]}, {})[0].reason,
              HasSubstr("120.00 GB/s, and its like on the same node 200.00"));
}

TEST(Acceptance, AFailedCheckFailsANodeAndAWarningOnlyExplains) {
  std::vector<NodeRecord> nodes = probed_nodes();
  for (const int id : {0, 1})
    nodes[id].health->checks.push_back(
        {"cpu_governor", "the node", Health::kWarning, "it saves power"});
  nodes[2].health->checks[2] = {"edac", "mc0", Health::kFailed, "uncorrected"};
  nodes[3].health->checks.erase(nodes[3].health->checks.begin());
  const Sheet sheet = nodes_sheet(judge_nodes(nodes, {}));
  EXPECT_THAT(sheet[1],
              ElementsAre("a", "fail", "0.7000", HasSubstr("saves power"), "cpu_governor"));
  EXPECT_THAT(sheet[2], ElementsAre("b", "pass", "1.000", HasSubstr("saves power"), ""));
  EXPECT_THAT(sheet[3], ElementsAre("c", "fail", "1.000", "edac of mc0: uncorrected", "edac"));
  EXPECT_THAT(sheet[4], ElementsAre("d", "fail", "1.000",
                                    HasSubstr("200 Gb/s, and its peers have 400"), "infiniband"));
}

TEST(Acceptance, EveryComponentMustReachWhatIsExpectedOfAProbe) {
  std::vector<Result> results{probe_of("memory_bandwidth", "NUMA node 0", 200),
                              probe_of("memory_bandwidth", "NUMA node 1", 150)};
  Expectations expect;
  expect.min_rate["memory_bandwidth"] = 180;
  EXPECT_THAT(missed_expectations({}, results, expect),
              ElementsAre(HasSubstr("reached 150.00 GB/second")));
  results.push_back(probe_of("memory_bandwidth", "GPU 0", 3000));
  results.back().device = "gpu";
  EXPECT_THAT(missed_expectations({}, results, expect), ElementsAre());
}

TEST(Acceptance, ACopyAtHalfOfItsLinkIsAFault) {
  Result copy = probe_of("host_to_device", "to GPU 1", 25);
  copy.pcie_gb_per_second = 31.5;
  EXPECT_THAT(find_probe_faults({copy}), ElementsAre());
  copy.rates = {13};
  EXPECT_THAT(find_probe_faults({copy}).at(0).text,
              HasSubstr("host_to_device to GPU 1 reached 13.00 GB/s"));
}

}  // namespace
}  // namespace cnnbench
