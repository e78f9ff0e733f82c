#include "run/campaign/scaling.hpp"

#include <gmock/gmock.h>

namespace cnnbench {
namespace {

/// Of a step of one second.
Result scaled(double efficiency, double predicted, std::optional<double> least, double usual,
              double input = 0) {
  Run run{.step_seconds = {1}};
  run.communication = {
      least ? std::optional(usual) : std::nullopt, 1 << 20, "", 3, "n2", least, usual};
  Result result{.scaling_efficiency = efficiency,
                .input_wait_share = input,
                .predicted_communication_seconds = predicted,
                .runs = {run}};
  explain_scaling(result);
  return result;
}

TEST(Scaling, NamesWhatTakesTheMostTime) {
  EXPECT_EQ(scaled(0.97, 0.02, 0.02, 0.03).scaling_limit, "none");
  EXPECT_EQ(scaled(0.6, 0.3, 0.35, 0.4).scaling_limit, "fabric");
  EXPECT_EQ(scaled(0.6, 0.02, 0.02, 0.4).scaling_limit, "straggler");
  EXPECT_THAT(scaled(0.6, 0.02, 0.02, 0.4).scaling_explanation,
              ::testing::HasSubstr("380.0 ms for rank 3 on n2"));
  EXPECT_THAT(scaled(0.6, 0.01, 0.38, 0.4).scaling_explanation, ::testing::HasSubstr("take turns"));
  // The others wait for the rank that waits for its images.
  EXPECT_EQ(scaled(0.6, 0.02, 0.02, 0.4, 0.35).scaling_limit, "input");
  EXPECT_EQ(scaled(0.6, 0.02, 0.02, 0.03).scaling_limit, "contention");
}

TEST(Scaling, WithoutWaitsSaysOnlyWhatThePredictionShows) {
  EXPECT_EQ(scaled(0.6, 0.3, {}, 0).scaling_limit, "fabric");
  EXPECT_EQ(scaled(0.6, 0.02, {}, 0).scaling_limit, "unknown");
  EXPECT_EQ(scaled(0.98, 0.3, {}, 0).scaling_limit,
            "none");  // it is hidden behind the backward pass
}

TEST(Scaling, PredictsBetweenAndBeyondTheMeasuredSizes) {
  const std::vector<MessageTime> times{{8, 1}, {1000, 2}, {2000, 4}};
  EXPECT_EQ(predict_seconds(times, 4), 1);
  EXPECT_EQ(predict_seconds(times, 1250), 2.5);
  EXPECT_EQ(predict_seconds(times, 20'000), 40);
}

}  // namespace
}  // namespace cnnbench
