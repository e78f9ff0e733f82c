// The figures that a cell's runs give, on runs of our own making.
#include "run/campaign/result.hpp"

#include <gmock/gmock.h>

#include "results/folder/tables.hpp"

namespace cnnbench {
namespace {

/// Two GPUs at batch 10, at 200 images/second.
Run run_on_gpus(double first_watts, double second_watts, double memory_mb) {
  Run run{.status = Status::kOk, .step_seconds = {0.1, 0.1}};
  run.gpus.push_back({.used_memory_mb = 1000, .watts = first_watts});
  run.gpus.push_back({.used_memory_mb = memory_mb, .watts = second_watts});
  run.provenance.engine.set("gpus", encode(std::vector<GpuCard>{{"a", 50, 300}, {"b", 12, 310}}));
  return run;
}

std::map<std::string, std::string> row_of_runs(const std::vector<Run>& runs, bool hybrid = false) {
  const Cell cell{.model = "lenet",
                  .recipe = {.batch_size = 10},
                  .repeats = static_cast<int>(runs.size()),
                  .device = {.device = Device::kGpu, .gpus = 2, .hybrid = hybrid}};
  const Sheet sheet = results_sheet({make_result(cell, {}, {runs})});
  std::map<std::string, std::string> row;
  for (std::size_t i = 0; i < sheet[0].size(); ++i) row[sheet[0][i]] = sheet[1][i];
  return row;
}

using ::testing::IsSupersetOf;

TEST(GpuColumns, AddThePowerAndKeepTheLargestMemoryAndTheSlowestLink) {
  EXPECT_THAT(row_of_runs({run_on_gpus(100, 200, 3000), run_on_gpus(200, 300, 2000)}),
              IsSupersetOf({::testing::Pair("images_per_second", "200.00"),
                            ::testing::Pair("gpu_watts", "400.00"),
                            ::testing::Pair("images_per_joule", "0.5000"),
                            ::testing::Pair("gpu_memory_mb", "3000.00"),
                            ::testing::Pair("host_to_device_gb_per_second", "12.00"),
                            ::testing::Pair("all_reduce_gb_per_second", "300.00")}));
}

TEST(GpuColumns, GiveNoEnergyThatWasOnlyPartlyMeasured) {
  auto run = run_on_gpus(100, 200, 3000);
  EXPECT_THAT(row_of_runs({run}, true), IsSupersetOf({::testing::Pair("gpu_watts", "300.00"),
                                                      ::testing::Pair("images_per_joule", "")}));
  run.gpus[1].watts.reset();
  EXPECT_THAT(row_of_runs({run}), IsSupersetOf({::testing::Pair("gpu_watts", ""),
                                                ::testing::Pair("images_per_joule", "")}));
}

TEST(GpuColumns, SayInWhichPrecisionTheWorkerReallySummed) {
  const Cell cell{.model = "lenet",
                  .recipe = {.precision = Precision::kBf16},
                  .device = {.device = Device::kGpu, .gpus = 2}};
  auto run = run_on_gpus(100, 200, 3000);
  const auto too_old = ::testing::Contains(::testing::HasSubstr("too old to sum in fp32"));
  const Result old = make_result(cell, {}, {{run}});
  EXPECT_EQ(old.all_reduce_precision, "half");
  EXPECT_THAT(old.warnings, too_old);
  run.provenance.engine.set("all_reduce_precision", "fp32");
  const Result now = make_result(cell, {}, {{run}});
  EXPECT_EQ(now.all_reduce_precision, "fp32");
  EXPECT_THAT(now.warnings, ::testing::Not(too_old));
}

}  // namespace
}  // namespace cnnbench
