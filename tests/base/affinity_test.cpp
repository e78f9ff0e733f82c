#include "base/affinity.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace cnnbench {
namespace {

TEST(Affinity, PinsOnlyTheCallingThread) {
  const std::vector<int> all = cpus_of_this_thread();
  std::jthread([&] {
    EXPECT_TRUE(pin_this_thread({all.back()}));
    EXPECT_FALSE(pin_this_thread({8191}));
    EXPECT_EQ(cpus_of_this_thread(), std::vector{all.back()});
  }).join();
  EXPECT_EQ(cpus_of_this_thread(), all);
}

}  // namespace
}  // namespace cnnbench
