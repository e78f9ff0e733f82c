#include "base/round_robin.hpp"

#include <gtest/gtest.h>

namespace cnnbench {
namespace {

TEST(RoundRobin, AllPairsMeetOnceInAboutAsManyRoundsAsPlayers) {
  for (const int count : {2, 3, 4, 5, 8, 33, 1000, 1023, 1024, 1025, 5000}) {
    const RoundRobin schedule(count);
    std::vector<bool> met(static_cast<std::size_t>(count) * count);
    int pairs = 0;
    for (int round = 0; round < schedule.rounds(); ++round) {
      for (int a = 0; a < count; ++a) {
        const int b = schedule.partner(a, round);
        if (b < 0) continue;
        if (a == b || schedule.partner(b, round) != a || met[a * count + b])
          FAIL() << count << " " << a << " " << b;
        met[a * count + b] = true;
        pairs += a < b ? 1 : 0;
      }
    }
    EXPECT_LE(schedule.rounds(), count);
    if (count <= RoundRobin::kMostComplete) {
      EXPECT_EQ(pairs, count * (count - 1) / 2);
    } else {
      EXPECT_NEAR(pairs, 520'000, 4000);
    }
  }
}

}  // namespace
}  // namespace cnnbench
