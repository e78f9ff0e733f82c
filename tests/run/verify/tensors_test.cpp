#include "run/verify/tensors.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "engine/models/catalogue.hpp"

namespace cnnbench {
namespace {

TEST(Tensors, FailBeyondTheirLimitOrWhenTheyAreNoNumbers) {
  const auto fails = [](double error, Precision precision) {
    return first_fault({{.what = Deviation::What::kGradient, .node = 1, .error = error}},
                       find_model("lenet").build(), precision)
        .has_value();
  };
  for (const auto& [precision, limit] : {std::pair{Precision::kFp32, 4.9e-4},
                                         {Precision::kTf32, 0.0156},
                                         {Precision::kFp16, 0.0156},
                                         {Precision::kBf16, 0.125}}) {
    EXPECT_FALSE(fails(0.99 * limit, precision));
    EXPECT_TRUE(fails(1.01 * limit, precision));
    EXPECT_TRUE(fails(NAN, precision));
  }
}

}  // namespace
}  // namespace cnnbench
