#include <gmock/gmock.h>

#include "base/fold.hpp"
#include "run/launch/launch.hpp"
#include "run/matrix/matrix.hpp"

namespace cnnbench {
namespace {

/// Two sockets of two NUMA nodes of four cores, and two GPUs.
Machine probed_machine() {
  Machine machine{.topology = {}, .gpus = 2};
  for (int core = 0; core < 16; ++core)
    machine.topology.cores.push_back({{core}, core / 8, core / 4});
  return machine;
}

std::vector<Cell> probes_in(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder.path() / "m.yaml", text);
  return read_matrix(folder.path() / "m.yaml", {}, probed_machine()).cells;
}

std::string components_in(const std::string& text) {
  return join(each(probes_in(text), [](const Cell& cell) { return cell.component.name; }), ", ");
}

TEST(ProbeCells, CoverEachComponentOfTheDevices) {
  EXPECT_EQ(components_in("probes: memory_bandwidth"),
            "NUMA node 0, NUMA node 1, NUMA node 2, NUMA node 3, GPU 0, GPU 1");
  EXPECT_EQ(components_in("probes: gemm"), "socket 0, socket 1, GPU 0, GPU 1");
  EXPECT_EQ(components_in("probes: host_to_device"), "to GPU 0, from GPU 0, to GPU 1, from GPU 1");
  EXPECT_EQ(components_in("probes: all_reduce"), "4 ranks, 2 GPUs");
  EXPECT_EQ(components_in("probes: links"), "2 GPUs");
  const std::string wide =
      "devices: [{device: cpu, nodes: 9, ranks_per_node: socket}, {device: gpu, nodes: 9}]";
  EXPECT_EQ(components_in("probes: [all_reduce, links]\n" + wide),
            "18 ranks on 9 nodes, 18 GPUs on 9 nodes, 9 nodes, 9 GPUs on 9 nodes, 2 GPUs");
  EXPECT_EQ(components_in("{probes: gemm, devices: {device: gpu, count: [1, 2]}}"), "GPU 0, GPU 1");
}

TEST(ProbeCells, ArePinnedToTheirComponent) {
  const auto cpus_of = [](const char* text, int cell) {
    return format_cpus(prepare(probes_in(text).at(cell), probed_machine()).job.cpus());
  };
  EXPECT_EQ(cpus_of("probes: memory_bandwidth", 2), "8-11");
  EXPECT_EQ(cpus_of("probes: gemm", 1), "8-15");
  EXPECT_EQ(cpus_of("{probes: gemm, devices: {device: cpu, cores: 10}}", 1), "8-9");
}

TEST(ProbeCells, TakeOnlyTheSweepsThatConcernThem) {
  const auto cells = probes_in(
      R"({models: lenet, probes: [gemm, links], devices: gpu, batch_size: [1, 2], duration: 1h,
      precision: [fp32, bf16], probe_mb: [1, 2, 3], num_batches: 500, toolchains: {a: , b: {engine: jax}}})");
  EXPECT_EQ(std::ranges::count(cells, "lenet", &Cell::model), 2 * 2 * 2);
  EXPECT_EQ(std::ranges::count(cells, "gemm", &Cell::model), 2 * 3 * 2);
  EXPECT_EQ(std::ranges::count(cells, "links", &Cell::model), 3);
  EXPECT_EQ(std::pair(cells.back().num_batches, cells.back().duration), std::pair(8, 0.0));
  EXPECT_EQ(probes_in("{probes: links, devices: {device: cpu, nodes: 1000}}").at(0).num_batches,
            999);
}

}  // namespace
}  // namespace cnnbench
