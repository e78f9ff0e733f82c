#include "results/probes/link_verdict.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/fold.hpp"
#include "base/round_robin.hpp"

namespace cnnbench {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using PairShare = std::function<double(int, int)>;

/// 25 GB/s times `share`, with 5% noise. With `switches`, 20 nodes share a leaf and 200 a spine.
LinkMatrix simulated_links(int count, const PairShare& share, int seed = 0, bool switches = false) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> noise(1, 0.05);
  LinkMatrix links;
  for (int node = 0; node < count; ++node) {
    Endpoint& end = links.endpoints.emplace_back(Endpoint{fmt::format("n{}", node)});
    if (switches)
      end.switches = {
          {"top", fmt::format("spine{}", node / 200), fmt::format("leaf{}", node / 20)}};
  }
  const RoundRobin schedule(count);
  for (int round = 0; round < schedule.rounds(); ++round) {
    for (int a = 0; a < count; ++a) {
      const int b = schedule.partner(a, round);
      if (b < a) continue;
      links.a.push_back(a);
      links.b.push_back(b);
      links.gb_per_second.push_back(25 * share(a, b) * noise(random));
      links.latency_us.push_back((a / 20 == b / 20 ? 1 : 3) * noise(random));
    }
  }
  return links;
}

std::vector<std::string> blamed_in(const LinkMatrix& links, bool are_gpus = false) {
  return each(judge_links(links, are_gpus).faults, &LinkFault::verdict);
}

double sound_share(int /*a*/, int /*b*/) { return 1; }

/// Between the nodes from `first` up to `end`, and all others.
PairShare cut_off(int first, int end, double share) {
  return
      [=](int a, int b) { return (a >= first && a < end) != (b >= first && b < end) ? share : 1; };
}

TEST(LinksOfAThousand, AreNotBlamedInTwentyRuns) {
  for (int seed = 0; seed < 20; ++seed)
    EXPECT_THAT(blamed_in(simulated_links(1000, sound_share, seed, seed % 2 == 0)), IsEmpty());
}

TEST(LinksOfAThousand, NameALinkANodeAndASwitchTogether) {
  const LinkMatrix links = simulated_links(
      1000,
      [](int a, int b) {
        return std::min({a == 17 && b == 803 ? 0.5 : 1, cut_off(412, 413, 0.5)(a, b),
                         cut_off(640, 660, 0.4)(a, b)});
      },
      1, true);
  const LinkVerdict verdict = judge_links(links);
  ASSERT_THAT(each(verdict.faults, &LinkFault::verdict),
              ElementsAre("slow switch leaf32", "slow node n412", "slow link"));
  EXPECT_EQ(verdict.faults[0].endpoints.size(), 20U);
  EXPECT_THAT(verdict.faults[2].text, HasSubstr("between n17 and n803"));
  EXPECT_NEAR(verdict.usual_gb_per_second, 25, 0.1);
}

TEST(LinksOfAThousand, NameTheHighestSwitchOrElseTheGroup) {
  EXPECT_THAT(blamed_in(simulated_links(1000, cut_off(200, 400, 0.5), 2, true)),
              ElementsAre("slow switch spine1"));
  const LinkVerdict verdict = judge_links(simulated_links(1000, cut_off(40, 72, 0.5)));
  ASSERT_EQ(verdict.faults.size(), 1U);
  EXPECT_THAT(verdict.faults[0].text, HasSubstr("n40, n41, n42, n43, n44, n45 and 26 more"));
}

TEST(LinksOfAThousand, ShowNodesThatAreAFifthSlowerEvenInASample) {
  for (const int count : {1000, 3000}) {
    const auto share = [](int a, int b) { return a % 400 == 7 || b % 400 == 7 ? 0.8 : 1; };
    const std::vector<std::string> verdicts = blamed_in(simulated_links(count, share));
    EXPECT_EQ(std::ssize(verdicts), (count + 392) / 400);
    EXPECT_THAT(verdicts, ::testing::Each(::testing::EndsWith("7")));
    EXPECT_THAT(verdicts, ::testing::Each(::testing::StartsWith("slow node")));
  }
}

TEST(LinkVerdict, TellsALinkFromANodeAmongFew) {
  for (int count = 3; count <= 40; ++count) {
    for (int seed = 0; seed < 5; ++seed) {
      EXPECT_THAT(blamed_in(simulated_links(count, sound_share, seed)), IsEmpty());
      EXPECT_THAT(blamed_in(simulated_links(count, cut_off(2, 3, 0.5), seed)),
                  ElementsAre("slow node n2"))
          << count;
      const auto one = [](int a, int b) { return a == 1 && b == 2 ? 0.5 : 1; };
      EXPECT_THAT(blamed_in(simulated_links(count, one, seed)), ElementsAre("slow link")) << count;
    }
  }
  const auto two = [](int a, int b) { return a == 0 && b < 3 ? 0.3 : 1; };
  EXPECT_THAT(blamed_in(simulated_links(4, two)), ElementsAre("slow link", "slow link"));
}

TEST(LinkVerdict, BlamesALongDelayButNotMoreSwitches) {
  LinkMatrix links = simulated_links(50, sound_share);
  links.latency_us[5] = 900;
  EXPECT_THAT(blamed_in(links), ElementsAre("slow link"));
}

TEST(LinkVerdict, TakesGpusThatAreBridgedInPairsForSound) {
  const auto bridged = [](int a, int b) { return a / 2 == b / 2 ? 1 : 0.1; };
  const LinkVerdict verdict = judge_links(simulated_links(4, bridged), true);
  EXPECT_THAT(verdict.faults, IsEmpty());
  EXPECT_EQ(std::ranges::count(verdict.fault_of_pair, LinkVerdict::kFar), 4);
  EXPECT_THAT(blamed_in(simulated_links(8, cut_off(5, 6, 0.5)), true), ElementsAre("slow GPU n5"));
  EXPECT_EQ(judge_links(simulated_links(2, sound_share)).verdict_of(0), "not compared");
}

}  // namespace
}  // namespace cnnbench
