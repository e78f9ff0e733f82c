#include <gmock/gmock.h>

#include <future>

#include "base/fold.hpp"
#include "run/launch/rank_folders.hpp"
#include "run/launch/rendezvous.hpp"
#include "run/launch/seating.hpp"

namespace cnnbench {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::vector<std::string> seats_of(const std::vector<Member>& members, Device device,
                                  int granted = 128) {
  return each(assign_seats(members, device, granted), [](const Seat& seat) {
    return fmt::format("{}/{} gpu {} {}", seat.place, seat.sharers, seat.gpu,
                       join(seat.bus_ids, ""));
  });
}

TEST(Seating, RanksShareOnlyTheCoresOfTheirOwnSocketAndNode) {
  const Member first{"a", "0-63", 64};
  const Member second{"a", "64-127", 64};
  EXPECT_THAT(seats_of({first, second, {"b", "0-63", 64}, first, second}, Device::kCpu),
              ElementsAre("0/2 gpu 0 ", "0/2 gpu 0 ", "0/1 gpu 0 ", "1/2 gpu 0 ", "1/2 gpu 0 "));
  const auto crowded = [&] { seats_of({first, first, first}, Device::kCpu, 2); };
  EXPECT_THAT(crowded, ThrowsMessage<Error>(HasSubstr("3 ranks share 2 cores of a")));
}

TEST(Seating, RanksTakeTheGpusInTurnUnlessEachHasItsOwn) {
  const Member sees_both{"a", "0-7", 8, {"0", "1"}, {"X", "Y"}};
  Member elsewhere = sees_both;
  elsewhere.host = "b";
  EXPECT_THAT(seats_of({sees_both, elsewhere, sees_both}, Device::kGpu),
              ElementsAre("0/2 gpu 0 XY", "0/1 gpu 0 X", "1/2 gpu 1 XY"));
  EXPECT_THAT(
      seats_of({{"a", "0-7", 8, {"0"}, {"Y"}}, {"a", "0-7", 8, {"0"}, {"X"}}}, Device::kGpu),
      ElementsAre("0/2 gpu 0 YX", "1/2 gpu 0 YX"));
  const auto crowded = [&] { seats_of({sees_both, sees_both, sees_both}, Device::kGpu); };
  EXPECT_THAT(crowded, ThrowsMessage<Error>(HasSubstr("no GPU is left for rank 2 on a")));
}

/// Each rank says its number, and is told that of the next.
int meet_as(
    int rank, int ranks, const fs::path& place, double seconds,
    const std::function<void()>& then = [] {}) {
  const OuterLaunch launch{"mpirun", rank, ranks, true, "job"};
  const Rendezvous met(launch, place, seconds, rank, [](std::vector<Json> said) {
    std::ranges::rotate(said, said.begin() + 1);
    return said;
  });
  then();
  return met.answer().get<int>();
}

bool has_invitation(const fs::path& place) {
  return std::ranges::any_of(system_entries(place, ".cnnbench"),
                             [](const fs::path& file) { return file.extension() != ".partial"; });
}

TEST(Rendezvous, AKilledLaunchWithTheSameNameDoesNotMisleadTheNext) {
  const TemporaryFolder place;
  const TemporaryFolder left;
  // What a rank 0 has written while it waits stays, if it is killed.
  const auto copy_while_waiting = [&] {
    wait_until([&] { return has_invitation(place.path()); }, 100);
    fs::copy(place.path(), left.path(), fs::copy_options::recursive);
    meet_as(1, 2, place.path(), 100);
  };
  auto copier = std::async(std::launch::async, copy_while_waiting);
  meet_as(0, 2, place.path(), 100, [&] { copier.get(); });

  const fs::path stale = system_entries(left.path(), "cnnbench-").at(0);
  auto early = std::async(std::launch::async, [&] { return meet_as(1, 2, left.path(), 100); });
  ASSERT_TRUE(wait_until([&] { return !fs::is_empty(rank_folder(stale, 1)); }, 100));
  EXPECT_EQ(meet_as(0, 2, left.path(), 100, [&] { early.wait(); }), 1);
  EXPECT_EQ(early.get(), 0);
  EXPECT_THAT(system_entries(left.path()), ElementsAre(stale));
}

TEST(Rendezvous, NamesTheRankThatIsMissingAndLeavesNothing) {
  const TemporaryFolder place;
  EXPECT_THAT([&] { meet_as(0, 3, place.path(), 0.05); },
              ThrowsMessage<Error>(HasSubstr("rank 1 of 3 has not come")));
  EXPECT_THAT([&] { meet_as(2, 3, place.path(), 0.05); },
              ThrowsMessage<Error>(HasSubstr("rank 0 of 3 has not come")));
  EXPECT_TRUE(fs::is_empty(place.path()));
}

}  // namespace
}  // namespace cnnbench
