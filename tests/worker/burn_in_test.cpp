#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/random.hpp"
#include "engine/backends/cases.hpp"
#include "results/statistics/endurance.hpp"
#include "system/fake_root.hpp"
#include "system/sensors/cpu_sensors.hpp"
#include "worker/protocol/job.hpp"
#include "worker/replay.hpp"
#include "worker/step_groups.hpp"

namespace cnnbench::testing {
namespace {

using ::testing::HasSubstr;

/// Rounds of three steps. Before step 8 it flips a bit of one weight, unless `bit` is 0.
std::string replay_with_fault(std::uint32_t bit) {
  const Graph graph = with_dense_head(
      {8, 8, 16}, [](Builder& net, Tensor x) { return net.dropout(bottlenecks(net, x)); });
  cpu::CpuSession session(graph, {.batch_size = 4, .optimizer = Optimizer::kAdam}, {pools(1, 2)});
  session.initialise();
  session.step();
  Replay replay({session.save_state(), [&] { return session.parameters_checksum(); }});
  try {
    for (int step = 1; step <= 12; ++step) {
      float& weight = session.flat_parameters()[0];
      if (step == 8) weight = std::bit_cast<float>(std::bit_cast<std::uint32_t>(weight) ^ bit);
      replay.check(session.step(), step >= 3, 60.0 * step);
    }
  } catch (const Error& error) {
    return error.what();
  }
  return fmt::format("{} replayed", replay.replayed_steps());
}

TEST(BurnIn, ReplaysExactlyAndNoticesOneFlippedBit) {
  EXPECT_EQ(replay_with_fault(0), "9 replayed");
  EXPECT_THAT(replay_with_fault(1U << 31U),
              ::testing::AllOf(HasSubstr("after 8m"), HasSubstr("step 8 gave the loss")));
  EXPECT_THAT(replay_with_fault(1), HasSubstr("differed"));
}

TEST(BurnIn, NoticesOtherWeightsBehindTheSameLoss) {
  std::uint64_t weights = 0;
  Replay replay({[] {}, [&] { return weights; }});
  for (int step = 1; step <= 5; ++step) replay.check(1, step >= 2, 0);
  ++weights;
  EXPECT_THAT([&] { replay.check(1, true, 0); },
              ::testing::ThrowsMessage<Error>(HasSubstr("steps 5 to 6")));
}

TEST(BurnIn, GroupsStepsAsThePythonRunnersDo) {
  for (const Json& one : Json::parse(read_file(CNNBENCH_TESTS "/worker/step_groups.json"))) {
    const Job job{.patience_seconds = one.at("patience"), .duration_seconds = one.at("duration")};
    StepGroups groups(job.group_seconds());
    std::vector<double> means;
    for (double elapsed = 0; const double seconds : one.at("steps")) {
      if (const auto mean = groups.add(seconds, elapsed += seconds)) means.push_back(*mean);
    }
    EXPECT_EQ(groups.size(), one.at("size")) << one;
    EXPECT_EQ(Json(means), one.at("means")) << one;
  }
}

/// Twenty minutes with 10% of noise, in which the rate falls to `later` of 100 at `change`.
Endurance endurance_of(double change, double later, int seed) {
  Random random(seed);
  std::vector<Lap> laps;
  for (double now = 0; now < 1200;) {
    const double rate = (now < change ? 100 : later) * random.between(0.9, 1.1);
    laps.push_back({now += 120 / rate, rate});
  }
  return measure_endurance(laps);
}

TEST(BurnIn, FindsWhenTheRateFell) {
  for (int seed = 0; seed < 50; ++seed) {
    const double change = 150 + 14 * seed;
    const Endurance found = endurance_of(change, 85, seed);
    EXPECT_NEAR(found.initial_rate, 100, 3);
    EXPECT_NEAR(found.sustained_rate, 85, 2);
    EXPECT_NEAR(found.slowdown_seconds.value_or(0), change, 10);
    EXPECT_FALSE(endurance_of(change, 100, seed).slowdown_seconds);
    EXPECT_FALSE(endurance_of(change, 120, seed).slowdown_seconds);
  }
  EXPECT_EQ(measure_endurance(std::vector{Lap{5, 7}}).sustained_rate, 7);
}

TEST(BurnIn, ReadsTheSensorsThatExist) {
  const FakeRoot root;
  const auto known = [](const Sensors& sensors) {
    Json json = encode(BurnInSample{sensors});
    for (const char* key : {"seconds", "images_per_second"}) json.erase(key);
    return json;
  };
  EXPECT_EQ(known(CpuSensors({0}, root.path()).read(1)), Json::object());
  for (const auto& [file, text] : std::map<std::string, std::string>{
           {"class/hwmon/hwmon0/name", "nvme"},
           {"class/hwmon/hwmon0/temp1_input", "99000"},
           {"class/hwmon/hwmon1/name", "k10temp"},
           {"class/hwmon/hwmon1/temp1_input", "71500"},
           {"class/powercap/intel-rapl:0/name", "package-0"},
           {"class/powercap/intel-rapl:0/energy_uj", "900000000"},
           {"class/powercap/intel-rapl:0/max_energy_range_uj", "1000000000"},
           {"devices/system/cpu/cpu0/cpufreq/scaling_cur_freq", "2000000"},
           {"devices/system/cpu/cpu1/cpufreq/scaling_cur_freq", "3000000"}})
    root.put("sys/" + file, text);
  CpuSensors sensors({0, 1}, root.path());
  EXPECT_EQ(known(sensors.read(10)), (Json{{"mhz", 2500}, {"celsius", 71.5}}));
  root.put("sys/class/powercap/intel-rapl:0/energy_uj", "200000000");
  root.put("sys/devices/system/cpu/cpu0/thermal_throttle/core_throttle_count", "3");
  const Json second = known(sensors.read(12));
  EXPECT_EQ(second.at("watts"), 150);
  EXPECT_EQ(second.at("throttled"), Json::array({"temperature"}));
  EXPECT_FALSE(known(sensors.read(14)).contains("throttled"));
}

}  // namespace
}  // namespace cnnbench::testing
